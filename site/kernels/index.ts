// The WebAssembly side of `Kernels` in site/runtime/kernels.ts, which documents each function.

export * from "./elementwise";
export { lstmSteps } from "./lstm";
export { multiplyAdd } from "./multiply";
export { standardise } from "./standardise";
