import type { Fields } from '../../model/fields.ts';
import type { Fixture } from './fixture.ts';

export const TEAM_IMAGE = 'registry.example.com/team/render:1';

/** An entry of the config file's `images`, for an image with the same files on each of its architectures. */
export function imageWith(match: string, files: Fields[], architectures: string[] = ['amd64']): Fields {
  const platforms = architectures.map((architecture) => ({ architecture, files }));
  return { match, contents: { ...(platforms.length > 1 && { index: true }), platforms } };
}

/** A sidecar that runs one program, which is all that its image holds. */
export function sidecarWithProgram(name: string, facts: Fields, architectures?: string[]): Fixture {
  const files = [{ paths: [`/usr/local/bin/${name}`], ...facts }];
  return { generate: [name], image: TEAM_IMAGE, images: [imageWith(TEAM_IMAGE, files, architectures)] };
}

export function onNodes(architecture: string): Fields {
  return { nodeSelector: { 'kubernetes.io/arch': architecture } };
}
