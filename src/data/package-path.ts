import { dirname, join } from "node:path";

/** The path of a file in the running copy of ekstack. `__dirname` would differ between the sources and `dist/`. */
export const packagePath = (...segments: string[]): string => join(dirname(require.resolve("#package")), ...segments);
