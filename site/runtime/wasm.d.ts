/** site/build.mjs compiles these, and esbuild embeds their bytes. */
declare module "*.wasm" {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}
