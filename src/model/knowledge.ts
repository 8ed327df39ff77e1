import type { ImageLookup } from './pod/template.ts';
import type { ProgramLookup } from './run/call.ts';
import type { Version } from './version.ts';

/** What is known about programs and images. The engine passes it in, so the model does not import those layers. */
export interface Knowledge {
  program: ProgramLookup;
  image: ImageLookup;
  /** The version to use when an image's tag does not give one. */
  argocdVersion?: Version;
}
