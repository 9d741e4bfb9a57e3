// The part of web.py that runs in Node. It reads the race from its input, and prints the outcome.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const TURN_MILLISECONDS = 400;
const ARRAYS = { float32: Float32Array, int32: Int32Array };

const race = JSON.parse(readFileSync(0));
const tensors = race.inputs.map((each) => ({ ...each, data: ARRAYS[each.dtype].from(each.data) }));

const model = await (await import(pathToFileURL(`${process.argv[2]}/model.mjs`))).load();
const inputs = Object.fromEntries(tensors.map((each) => [each.name, each]));

const ort = createRequire(import.meta.url)("onnxruntime-web");
ort.env.wasm.numThreads = 1;
const session = await ort.InferenceSession.create(readFileSync(race.onnx));
const feeds = Object.fromEntries(
  tensors.map(({ dtype, data, shape }, n) => [`input_${n}:0`, new ort.Tensor(dtype, data, shape)]),
);

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

async function takeTurn(run) {
  const times = [];
  for (const end = performance.now() + TURN_MILLISECONDS; performance.now() < end; ) {
    const start = performance.now();
    await run();
    times.push(performance.now() - start);
  }
  return median(times);
}

// The first rounds give V8 the time to optimise both.
const runners = [() => model.serving_default(inputs), () => session.run(feeds)];
const turns = runners.map(() => []);
for (let round = -3; round < race.rounds; round++) {
  for (const [n, run] of runners.entries()) turns[n][Math.max(round, 0)] = await takeTurn(run);
}
const results = Object.values(runners[0]()).map((each) => [...each.data]);
console.log(JSON.stringify({ milliseconds: turns.map(median), results }));
