// `make generate`: rewrites the files that are derived from the source.
import { writeFileSync } from "node:fs";
import { GENERATED } from "./generate/files.js";

for (const [file, contents] of Object.entries(GENERATED)) writeFileSync(file, contents());
