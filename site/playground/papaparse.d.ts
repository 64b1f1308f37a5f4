/** The part that is used. The published types would bring Node's globals into every file. */
declare module "papaparse" {
  export function parse(
    text: string,
    config: { delimiter: string; comments?: string; preview?: number },
  ): { data: string[][]; errors: { code: string; row?: number }[] };
}
