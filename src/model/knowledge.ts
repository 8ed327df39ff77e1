import type { Arg, Call } from './run/call.ts';
import type { Version } from './version.ts';

/** What a program does to files. Paths are as written, and may hold unknown parts. */
export type Effect =
  | { op: 'create'; path: string; url?: string }
  | { op: 'copy'; from: string; to: string; into: boolean; executable?: boolean }
  | { op: 'link'; from: string; to: string; into: boolean }
  | { op: 'mkdir'; path: string }
  /** Writes files that cannot be named at or below the path. */
  | { op: 'fill'; path: string }
  | { op: 'chmod'; path: string; executable: boolean | undefined; ownerOnly: boolean; recursive: boolean }
  | { op: 'chown'; path: string };

export type Output =
  | { kind: 'nothing' }
  /** `separated` when they start with `---`, which ends whatever was printed before. */
  | { kind: 'manifests'; separated?: boolean }
  /** Its own words. */
  | { kind: 'text'; text: string }
  /** Messages for people. `sure` when it always prints some. */
  | { kind: 'chatter'; sure: boolean }
  /** Whatever it finds or is given, which may be nothing. */
  | { kind: 'data' };

export const NOTHING: Output = { kind: 'nothing' };

export type Dialect = 'sh' | 'bash';

/** Something that a program starts in turn. */
export type Delegation =
  | {
      argv: readonly Arg[];
      env?: readonly (readonly [string, string])[];
      /** `exec` replaces the program. A `helper` runs for it, and `optional` only for some inputs. */
      role: 'exec' | 'helper' | 'optional';
    }
  | {
      script: Arg;
      isFile: boolean;
      dialect: Dialect;
      parameters: readonly Arg[];
      options: { errexit: boolean; pipefail: boolean; allexport: boolean };
    };

/** What is known of one program. Anything left out is unknown. */
export interface Program {
  names: readonly string[];
  /** Its exit status answers a question, so what follows `&&` may well not run. */
  asks?: boolean;
  runs?(call: Call): readonly Delegation[] | undefined;
  /** The files without which it fails. */
  reads?(call: Call): readonly Arg[];
  /** Undefined when it may write anywhere. */
  writes?(call: Call): readonly Effect[] | undefined;
  prints?(call: Call): Output | undefined;
  /** The arguments that must name something that exists, for a program that expands nothing itself. */
  operands?(call: Call): readonly Arg[];
}

/** `unlikely` is an absence that is expected but not proved. */
export type Presence = 'present' | 'absent' | 'unlikely' | 'unknown';

/** What is known of one container image. Anything left out is unknown. */
export interface Image {
  /** The facts are proof, as they are for the official image and for declared ones. */
  proven: boolean;
  /** Argo CD's own image, of a release whose contents are known. */
  isOfficial?: boolean;
  argocdVersion?: Version;
  user?: number;
  /** Every variable that it sets. */
  env?: ReadonlyMap<string, string>;
  entrypoint?: readonly string[];
  workingDirectory?: string;
  /** What `sh` is. An old dash has no pipefail, and a recent one may. */
  sh?: 'old-dash' | 'dash' | 'busybox';
  hasCaBundle?: boolean;
  bakedPlugin?: string;
  holds(path: string): Presence;
  homeOf(user: number): string | undefined;
  writable(path: string, user: number): boolean | undefined;
}

export const UNKNOWN_IMAGE: Image = {
  proven: false,
  holds: () => 'unknown',
  homeOf: () => undefined,
  writable: () => undefined,
};

/** The registry that the engine hands to the model. */
export interface Knowledge {
  program(name: string): Program | undefined;
  image(reference: string): Image;
  /** Stands in where an image does not tell its version. */
  argocdVersion?: Version;
}
