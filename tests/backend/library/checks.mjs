// Exercises the WebAssembly module of conftest.py's model, and prints a result for Python to judge.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { load } from "./model.mjs";

const model = await load();
const scalar = (value) => ({ data: [value] });

assert.deepEqual(model.add({ amounts: { data: [1, 2] }, pick: scalar(2) }), {
  result: { data: Float32Array.of(2), shape: [] },
});
assert.throws(() => model.add({ amounts: { data: [4] }, pick: scalar(9) }), /out of range/);
assert.deepEqual(model.get_history().result.data, Float32Array.of(0, 1, 2));
assert.deepEqual((await load()).get_total().result.data, Float32Array.of(0));

assert.deepEqual(model.shout({ input: { data: ["ab", "", "é"] } }).result.data, ["AB", "", "é"]);
assert.deepEqual([...model.remainder({ a: { data: [7.5, -1] }, b: scalar(2) }).result.data], [1.5, 1]);
assert.deepEqual([...model.odd_int_e({ int_: scalar(2n ** 60n) }).result.data], [-(2n ** 60n)]);
assert.deepEqual(model.churn({ steps: scalar(100_000) }).result.shape, [500]);

assert.throws(() => model.project({ x: { data: [1, 2] } }), /x must be float32\[\?, 300\]/);
assert.throws(() => model.project({ x: { data: [1], shape: [1, 300] } }), /has 1 elements/);
assert.throws(() => model.project({ x: { data: new Int32Array(300) } }), /Float32Array/);
assert.throws(() => model.project({ y: scalar(1) }), /no input y/);
await assert.rejects(load({ weights: new Uint8Array(9) }), /cut short/);

const data = new Float32Array(new Uint8Array(readFileSync("x.bin")).buffer);
console.log(JSON.stringify([...model.project({ x: { data } }).y.data]));
