/** Elements in row-major order. `float16` is its bits, and a complex number its two parts. */
export interface Tensor<Data> {
  data: Data;
  shape: number[];
  /** Of strings: their bytes, which need not be UTF-8. */
  bytes?: Uint8Array[];
}

/** The shape may be left out if the model leaves at most one size open. */
export interface Input<Data> {
  data: Data | number[];
  shape?: number[];
}

/** Each method throws an `Error` that names the cause, and then no variable has changed. */
export interface Model {
$methods}

export type Source = string | URL | ArrayBuffer | Uint8Array;

/** Gives a model with variables of its own. By default, both files lie beside this one. */
export function load(sources?: { module?: Source; weights?: Source }): Promise<Model>;
