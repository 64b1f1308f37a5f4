/** `exporter/bundle/package.py` writes this module, beside the built `index.js`. */

import type { PackagedForecaster, PackageIndex } from "../records";

export const index: PackageIndex;
export const files: (() => Promise<{ default: PackagedForecaster }>)[];
