// Loads a model that tf2iree compiled, in a browser or in Node. model.d.mts has its functions.

const PAGE_BYTES = 65536;
const WORD_BYTES = 8;
const ALIGNMENT = 64;

export async function load({
  module = new URL("model.wasm", import.meta.url),
  weights = new URL("model.weights", import.meta.url),
} = {}) {
  const [code, values] = await Promise.all([module, weights].map(read));
  if (values.length !== WEIGHTS_BYTES) {
    throw new Error("the weights are cut short, or are not those of this module");
  }
  const instance = await Instance.of(code, values);
  const methods = FUNCTIONS.map((each) => [each.name, (inputs = {}) => instance.call(each, inputs)]);
  return Object.fromEntries(methods);
}

async function read(source) {
  if (source instanceof Uint8Array) return source;
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  if (globalThis.process?.versions?.node && !/^https?:/.test(source)) {
    const { readFile } = await import(/* webpackIgnore: true */ "node:fs/promises");
    return readFile(source);
  }
  const response = await fetch(source);
  if (!response.ok) throw new Error(`cannot fetch ${source}: status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

class Instance {
  #exports;
  #top;
  #context;
  #arguments = { address: 0, size: 0 };

  static async of(code, weights) {
    const self = new Instance();
    // The module keeps its free blocks itself, so memory is only ever handed out.
    const env = { ...MATHS, malloc: (size) => self.#allocate(size >>> 0), free() {} };
    self.#exports = (await WebAssembly.instantiate(code, { env })).instance.exports;
    self.#top = self.#exports.__heap_base.value;
    const [address, out] = [weights.length, 2 * WORD_BYTES].map((size) => self.#reserve(size));
    self.#bytes(address).set(weights);
    const message = out + WORD_BYTES;
    self.#check(self.#exports.model_create(address, weights.length, 0, out, message), message);
    self.#context = self.#pointer(out);
    return self;
  }

  call({ name, inputs, results, takesImageFiles }, given) {
    if (takesImageFiles) throw new Error(`${name} decodes image files; cut its graph after that`);
    const stray = Object.keys(given).find((key) => !inputs.some((each) => each.name === key));
    if (stray) throw new TypeError(`${name} has no input ${stray}`);
    const tensors = inputs.map((field) => encode(field, given[field.name]));
    const [inputBytes, resultBytes] = [inputs, results].map(recordBytes);
    const head = WORD_BYTES + inputBytes + resultBytes;
    const message = this.#scratch(tensors.reduce((sum, each) => sum + each.bytes.length, head));
    const [inputRecord, resultRecord] = [message + WORD_BYTES, message + WORD_BYTES + inputBytes];
    this.#write(tensors, inputRecord, message + head);
    const records = [inputBytes && inputRecord, resultBytes && resultRecord].filter(Boolean);
    this.#check(this.#exports[`model_${name}`](this.#context, ...records, message), message);
    return this.#read(results, resultRecord);
  }

  #write(tensors, record, address) {
    const words = [];
    for (const { bytes, shape } of tensors) {
      this.#bytes(address).set(bytes);
      words.push(address, ...shape);
      address += bytes.length;
    }
    new BigInt64Array(this.#exports.memory.buffer, record).set(words.map(BigInt));
  }

  #read(fields, record) {
    const entries = fields.map((field) => {
      const sizes = new BigInt64Array(this.#exports.memory.buffer, record + WORD_BYTES, rank(field));
      const shape = Array.from(sizes, Number);
      const length = elements(field, shape) * globalThis[field.array].BYTES_PER_ELEMENT;
      const bytes = this.#bytes(this.#pointer(record)).slice(0, length);
      record += recordBytes([field]);
      if (field.dtype === "string") return [field.name, unpackStrings(bytes)];
      return [field.name, { data: new globalThis[field.array](bytes.buffer), shape }];
    });
    return Object.fromEntries(entries);
  }

  #check(status, message) {
    if (status === 0) return;
    const text = this.#bytes(this.#pointer(message));
    throw new Error(new TextDecoder().decode(text.subarray(0, text.indexOf(0))));
  }

  #scratch(size) {
    if (size > this.#arguments.size) {
      const room = Math.max(size, 2 * this.#arguments.size);
      this.#arguments = { address: this.#reserve(room), size: room };
    }
    return this.#arguments.address;
  }

  #reserve(size) {
    const address = this.#allocate(size);
    if (address === 0) throw new RangeError("out of memory");
    return address;
  }

  #allocate(size) {
    const { memory } = this.#exports;
    const address = Math.ceil(this.#top / ALIGNMENT) * ALIGNMENT;
    const missing = address + size - memory.buffer.byteLength;
    try {
      if (missing > 0) memory.grow(Math.ceil(missing / PAGE_BYTES));
    } catch {
      return 0;
    }
    this.#top = address + size;
    return address;
  }

  // Growing the memory detaches every view, so each is made when it is needed.
  #bytes(address) {
    return new Uint8Array(this.#exports.memory.buffer, address);
  }

  #pointer(address) {
    return new DataView(this.#exports.memory.buffer).getUint32(address, true);
  }
}

const product = (sizes) => sizes.reduce((total, size) => total * size, 1);
const rank = (field) => (field.dtype === "string" ? 1 : field.shape.length);
const elements = (field, shape) => product(shape) * (field.dtype.startsWith("complex") ? 2 : 1);
const recordBytes = (fields) => fields.reduce((sum, each) => sum + WORD_BYTES * (1 + rank(each)), 0);

function encode(field, tensor) {
  const Elements = field.dtype === "string" ? Array : globalThis[field.array];
  let data = tensor?.data;
  if (!Array.isArray(data) && !(data instanceof Elements)) {
    throw new TypeError(`${field.name} must be { data, shape }, with a ${Elements.name} as its data`);
  }
  const shape = tensor.shape ?? inferShape(field, data.length);
  const isOfType = (size, axis) => Number.isInteger(size) && size === (field.shape[axis] ?? Math.abs(size));
  if (shape.length !== field.shape.length || !shape.every(isOfType)) {
    const type = `${field.dtype}[${field.shape.map((size) => size ?? "?").join(", ")}]`;
    throw new RangeError(`${field.name} must be ${type}, not [${shape.join(", ")}]`);
  }
  if (data.length !== elements(field, shape)) {
    throw new RangeError(`${field.name} has ${data.length} elements, and the shape [${shape}]`);
  }
  if (field.dtype === "string") return packStrings(field, data, shape);
  if (!(data instanceof Elements)) {
    data = Elements.from(data, field.array.startsWith("Big") ? BigInt : Number);
  }
  return { bytes: new Uint8Array(data.buffer, data.byteOffset, data.byteLength), shape };
}

function inferShape(field, length) {
  const known = field.shape.filter((size) => size !== null);
  if (field.shape.length > known.length + 1) throw new TypeError(`${field.name} needs a shape`);
  return field.shape.map((size) => size ?? length / elements(field, known));
}

function packStrings(field, strings, shape) {
  const items = strings.map((each) => (typeof each === "string" ? new TextEncoder().encode(each) : each));
  if (!items.every((each) => each instanceof Uint8Array)) {
    throw new TypeError(`${field.name} must hold strings or Uint8Arrays`);
  }
  let end = 0;
  const ends = items.map((each) => (end += each.length));
  const words = Int32Array.from([shape.length].concat(shape, ends));
  const bytes = new Uint8Array(words.byteLength + end);
  bytes.set(new Uint8Array(words.buffer));
  items.forEach((each, n) => bytes.set(each, words.byteLength + ends[n] - each.length));
  return { bytes, shape: [bytes.length] };
}

function unpackStrings(packed) {
  const words = new Int32Array(packed.buffer, 0, packed.length >> 2);
  const shape = Array.from(words.subarray(1, 1 + words[0]));
  const ends = words.subarray(1 + shape.length, 1 + shape.length + product(shape));
  const text = packed.subarray(ends.byteOffset + ends.byteLength);
  const bytes = Array.from(ends, (end, n) => text.subarray(ends[n - 1] ?? 0, end));
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  return { data: bytes.map((each) => decoder.decode(each)), shape, bytes };
}

// The functions of C's maths library for which WebAssembly has no instruction.
const MATHS = {
  fma: (a, b, c) => a * b + c,
  fmod: (a, b) => a % b,
  fmax: (a, b) => (a >= b || b !== b ? a : b),
  fmin: (a, b) => (a <= b || b !== b ? a : b),
  round: (x) => Math.sign(x) * Math.round(Math.abs(x)),
  exp2: (x) => 2 ** x,
  ldexp: (x, power) => x * 2 ** power,
  pow: (x, y) => (x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y),
};
for (const name of Object.getOwnPropertyNames(Math)) {
  if (typeof Math[name] === "function") MATHS[name] ??= Math[name];
}
for (const name of Object.keys(MATHS)) MATHS[`${name}f`] = MATHS[name];
