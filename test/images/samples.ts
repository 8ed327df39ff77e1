// Images as the config file declares them. They go through the same model as those from a registry.
import type { Fixture } from '../../src/rules/examples/fixture.ts';
import { imageWith, TEAM_IMAGE } from '../../src/rules/examples/images.ts';

export const TOOLS_IMAGE = 'registry.example.com/team/tools:1';
export const GLIBC = '/lib64/ld-linux-x86-64.so.2';
export const MUSL = '/lib/ld-musl-x86_64.so.1';

const inDirectory = (directory: string, names: string) => names.split(' ').map((name) => `${directory}/${name}`);

export const program = (path: string, facts: object = {}) => ({ paths: [path], elf: 'amd64', ...facts });
export const script = (path: string, text: string, facts: object = {}) => ({ paths: [path], text, ...facts });
export const link = (path: string, linksTo: string) => ({ paths: [path], linksTo });
export const directory = (path: string, facts: object = {}) => ({ paths: [path], type: 'directory', ...facts });

const COMMON = [
  directory('/tmp', { mode: '1777' }),
  directory('/root', { mode: '0700' }),
  directory('/usr/local/bin'),
  directory('/run'),
  link('/var/run', '/run'),
  script('/etc/passwd', 'root:x:0:0::/root:/bin/sh\n', { mode: '0644' }),
];

export const DEBIAN = [
  ...COMMON,
  link('/bin', 'usr/bin'),
  link('/lib', 'usr/lib'),
  link('/lib64', 'usr/lib64'),
  link('/usr/bin/sh', 'dash'),
  directory('/usr/lib'),
  program(`/usr${GLIBC}`),
  { paths: inDirectory('/usr/bin', 'dash bash env cat cp mv rm ln mkdir chmod sed'), elf: 'amd64', loader: GLIBC },
];

export const ALPINE = [
  ...COMMON,
  program(MUSL),
  program('/bin/busybox', { loader: MUSL }),
  { paths: [...inDirectory('/bin', 'sh cat cp mv chmod'), '/usr/bin/env'], linksTo: '/bin/busybox' },
];

export function declared(match: string, files: object[], config: object = {}, architectures?: string[]): any {
  const entry: any = imageWith(match, files as any, architectures);
  for (const platform of entry.contents.platforms) Object.assign(platform, config);
  return entry;
}

/** A sidecar with an image of these files. */
export function sidecarOn(files: object[], fixture: Fixture, config: object = {}): Fixture {
  return { image: TEAM_IMAGE, ...fixture, images: [declared(TEAM_IMAGE, files, config), ...(fixture.images ?? [])] };
}

/** An init container that runs a script in an image of these files, for a sidecar that then runs ytt. */
export function installedFrom(files: object[], install: string, config: object = {}, installer: object = {}): Fixture {
  return {
    generate: ['ytt'],
    tools: ['ytt'],
    install,
    installer: { image: TOOLS_IMAGE, ...installer },
    images: [declared(TOOLS_IMAGE, files, config)],
  };
}
