import { onNodes, sidecarWithProgram, TEAM_IMAGE } from '../../../src/rules/examples/images.ts';
import {
  ALPINE,
  DEBIAN,
  declared,
  directory,
  GLIBC,
  installedFrom,
  link,
  MUSL,
  program,
  script,
  sidecarOn,
} from '../../images/samples.ts';
import { type Forms, sh } from './build.ts';

const YTT = '/usr/local/bin/ytt';
const RUNS_YTT = { generate: ['ytt'] };
const fromAlpine = (facts: object) => installedFrom([...ALPINE, program(YTT, facts)], `cp ${YTT} /tools/ytt`);

const builtFor = (architectures: string[], pod?: object) => ({
  ...RUNS_YTT,
  image: TEAM_IMAGE,
  pod: { ...pod },
  images: [declared(TEAM_IMAGE, [{ paths: [YTT] }], {}, architectures)],
});
const onAnyOf = (...values: string[]) => ({
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [{ matchExpressions: [{ key: 'kubernetes.io/arch', operator: 'In', values }] }],
      },
    },
  },
});

const AMD64_PROGRAM_IN_BOTH = sidecarWithProgram('ytt', { elf: 'amd64' }, ['amd64', 'arm64']);

const withKcl = (fixture: object, files: object[] = [], config?: object) =>
  sidecarOn([...DEBIAN, program('/usr/bin/kcl'), ...files], { generate: ['kcl', 'run'], ...fixture }, config);

export const IMAGES: Forms = {
  'program-loader-missing': {
    error: {
      'a musl tool in the official image': fromAlpine({ loader: MUSL }),
      'a musl tool in Debian': sidecarOn(DEBIAN, fromAlpine({ loader: MUSL })),
      'a glibc tool in Alpine': sidecarOn([...ALPINE, program(YTT, { loader: GLIBC })], RUNS_YTT),
      'a loader that is a dangling link': sidecarOn(
        [...ALPINE, link(GLIBC, '/gone'), program(YTT, { loader: GLIBC })],
        RUNS_YTT,
      ),
      'a copy of a link to the tool': installedFrom(
        [...ALPINE, program('/opt/ytt-1', { loader: MUSL }), link(YTT, '/opt/ytt-1')],
        `cp ${YTT} /tools/`,
      ),
    },
    silent: {
      'a static tool': fromAlpine({}),
      'a musl tool in Alpine': sidecarOn(ALPINE, fromAlpine({ loader: MUSL })),
      'Debian with musl installed': sidecarOn([...DEBIAN, program(`/usr${MUSL}`)], fromAlpine({ loader: MUSL })),
      'a sidecar whose image is not known': { ...fromAlpine({ loader: MUSL }), image: TEAM_IMAGE },
      'the loader is mounted too': sidecarOn(DEBIAN, {
        ...installedFrom([...ALPINE, program(YTT, { loader: MUSL })], `cp ${YTT} /tools/ytt; cp ${MUSL} /tools/ld`),
        mounts: [{ name: 'tools', mountPath: MUSL, subPath: 'ld' }],
      }),
      'the copy is patched': installedFrom(
        [...ALPINE, program(YTT, { loader: MUSL }), program('/bin/patchelf')],
        `cp ${YTT} /tools/ytt; patchelf --set-interpreter ${GLIBC} /tools/ytt`,
      ),
      'its failure is handled': sidecarOn([...ALPINE, program(YTT, { loader: GLIBC })], sh('ytt || cat all.yaml')),
    },
  },
  'program-wrong-architecture': {
    warning: {
      'an amd64 download in an arm64 build': { ...AMD64_PROGRAM_IN_BOTH, pod: onNodes('arm64') },
      'a copy from a tools image': fromAlpine({ elf: 'arm64' }),
    },
    silent: {
      'a pod that may run on the platform that works': AMD64_PROGRAM_IN_BOTH,
      'a 32-bit program': sidecarWithProgram('ytt', { elf: '386' }),
    },
  },
  'image-wrong-architecture': {
    error: {
      'an index without the platform': builtFor(['arm64', 's390x'], onNodes('amd64')),
      'an affinity for two others': builtFor(['amd64', 's390x'], onAnyOf('arm64', 'ppc64le')),
    },
    warning: { 'a lone manifest, which a node may emulate': builtFor(['arm64'], onNodes('amd64')) },
    silent: {
      'no node constraint': builtFor(['arm64']),
      'an affinity that allows one of its platforms': builtFor(['amd64', 's390x'], onAnyOf('arm64', 'amd64')),
      'a 32-bit image': builtFor(['386', 's390x'], onNodes('amd64')),
      'an image that is not known': { image: TEAM_IMAGE, pod: onNodes('arm64') },
    },
  },
  'home-not-writable': {
    warning: { 'through a shell': withKcl(sh('kcl run')) },
    silent: {
      'a user with a home': withKcl({}, [script('/etc/passwd', 'render:x:999:999::/home/render:/bin/sh\n')]),
      'HOME from the image': withKcl({}, [], { env: ['HOME=/tmp'] }),
      'its directory is moved': withKcl({ env: { XDG_DATA_HOME: '/tmp' } }),
      'its directory is moved by the script': withKcl(sh('export XDG_DATA_HOME=/tmp; kcl run')),
      'the image has made its directory': withKcl({}, [directory('/.local', { owner: 999 })]),
      'a volume at its directory': withKcl({ mounts: [{ name: 'render-tmp', mountPath: '/.local' }] }),
      'another program': withKcl({ generate: ['cat', 'all.yaml'] }),
    },
  },
};
