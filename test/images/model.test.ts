// What the rules make of an image whose files are known.
import { describe, expect, test } from 'vitest';
import { CONFIG_DIRECTORY } from '../../src/model/paths.ts';
import { definitionText, type Fixture, manifest } from '../../src/rules/examples/fixture.ts';
import { onNodes, TEAM_IMAGE } from '../../src/rules/examples/images.ts';
import { exec, SERVER, sh } from '../rules/forms/build.ts';
import { judge, verdicts } from '../support/judge.ts';
import {
  ALPINE,
  DEBIAN,
  declared,
  directory,
  installedFrom,
  link,
  MUSL,
  program,
  script,
  sidecarOn,
} from './samples.ts';

const YTT = '/usr/local/bin/ytt';
const RUN = '/usr/local/bin/render';
const debian = (files: object[], fixture: Fixture, config?: object) =>
  sidecarOn([...DEBIAN, ...files], fixture, config);
const baked = (generate: string[]) =>
  script(`${CONFIG_DIRECTORY}/plugin.yaml`, definitionText('render', { generate: { command: generate } }), {
    mode: '0644',
  });
const NO_COMMAND = { ...exec('cat all.yaml'), sidecar: { command: undefined } };
const NON_ROOT = { ...exec('cat all.yaml'), sidecar: { securityContext: { runAsNonRoot: true } } };
const READ_ONLY = { sidecar: { securityContext: { runAsUser: 999, readOnlyRootFilesystem: true } } };
const AS_ROOT = { sidecar: { securityContext: { runAsUser: 0 } }, main: { securityContext: { runAsUser: 0 } } };
const downloaded = (mountPath: string, subPath?: string): Fixture => ({
  install: 'curl -fsSL -o /tools/ytt https://example.com/ytt\nchmod +x /tools/ytt',
  generate: ['ytt'],
  mounts: [{ name: 'tools', mountPath, subPath }],
});
const onlyOnAmd64 = (fixture: Fixture): Fixture => {
  const entry = declared(TEAM_IMAGE, DEBIAN, {}, ['amd64', 'arm64']);
  entry.contents.platforms[0].files = [...DEBIAN, program(YTT)];
  return { ...fixture, generate: ['ytt'], image: TEAM_IMAGE, images: [entry] };
};
const LINKED_RELEASE = [directory('/opt/v1/bin'), program('/opt/v1/libexec/main'), link('/opt/bin', 'v1/bin')];
const FROM_GOPATH = 'cp "$GOPATH/bin/ytt" /tools/ytt';
const WITH_GO = [...DEBIAN, program('/go/bin/ytt')];

const FAILING: Record<string, [rule: string, sample: Fixture]> = {
  'a program outside PATH': ['program-not-found', debian([program('/opt/bin/ytt')], exec('ytt'))],
  "a program that the image's PATH leaves out": [
    'program-not-found',
    debian([program(YTT)], exec('ytt'), { env: ['PATH=/usr/bin'] }),
  ],
  'a dangling link': ['program-not-found', debian([link(YTT, '/opt/ytt')], exec('ytt'))],
  'a program that a mount hides': [
    'program-not-found',
    debian([program('/opt/bin/ytt'), link(YTT, '/opt/bin/ytt')], {
      generate: ['ytt'],
      mounts: [{ name: 'var-files', mountPath: '/opt/bin' }],
    }),
  ],
  'a program that the platform of the nodes lacks': ['program-not-found', onlyOnAmd64({ pod: onNodes('arm64') })],
  'a missing interpreter': [
    'program-not-found',
    debian([{ paths: [RUN], interpreter: '/usr/bin/python3' }], exec('render')),
  ],
  'a missing interpreter behind env': [
    'program-not-found',
    debian([{ paths: [RUN], interpreter: '/usr/bin/env python3' }], exec('render')),
  ],
  'a bash script in Alpine': [
    'program-not-found',
    sidecarOn([...ALPINE, script(RUN, '#!/bin/bash\ncat all.yaml\n')], exec('render')),
  ],
  'a baked script that runs a missing tool': [
    'program-not-found',
    debian([script(RUN, '#!/bin/sh\nexec ytt -f .\n')], exec('render')),
  ],
  'a baked definition that runs a missing tool': [
    'program-not-found',
    debian([baked(['ytt'])], { without: ['config'] }),
  ],
  'an ENTRYPOINT script that runs a missing tool': [
    'program-not-found',
    debian([script(RUN, `#!/bin/sh -e\nsetup\nexec ${SERVER}\n`)], NO_COMMAND, { entrypoint: [RUN] }),
  ],
  'a script without the execute bit': [
    'program-not-executable',
    debian([script(RUN, '#!/bin/sh\ncat all.yaml\n', { mode: '0644' })], exec('render')),
  ],
  'a script with CRLF': [
    'program-not-executable',
    debian([{ paths: [RUN], interpreter: '/bin/sh\r' }], exec('render')),
  ],
  "a tool in root's home": [
    'program-not-executable',
    debian([program('/root/.local/bin/ytt')], exec('/root/.local/bin/ytt')),
  ],
  "a link into root's home": [
    'program-not-executable',
    debian([program('/root/.local/ytt'), link(YTT, '/root/.local/ytt')], exec('ytt')),
  ],
  'a .. that leaves a linked directory elsewhere': [
    'program-not-found',
    debian([...LINKED_RELEASE, program('/opt/other')], exec('/opt/bin/../other')),
  ],
  'a script that is not there': ['file-not-found', debian([], exec('sh /scripts/render.sh'))],
  'a file that only root may read': [
    'file-unreadable',
    debian([{ paths: ['/opt/all.yaml'], mode: '0600' }], exec('cat /opt/all.yaml')),
  ],
  'bash syntax under dash': ['bash-syntax-under-sh', debian([], sh('files=(a b); cat all.yaml'))],
  "a write to root's directory": [
    'path-not-writable',
    debian([directory('/cache')], sh('cp all.yaml /cache/all.yaml && cat all.yaml')),
  ],
  'a directory mounted over a file': [
    'mount-impossible',
    debian([program('/opt/ytt')], { ...exec('cat all.yaml'), mounts: [{ name: 'render-tmp', mountPath: '/opt/ytt' }] }),
  ],
  'no USER under runAsNonRoot': ['root-image-refused', debian([], NON_ROOT)],
  'a named USER that is not in passwd': ['root-image-refused', debian([], NON_ROOT, { user: 'render' })],
  'a variable that the image does not set': ['file-not-found', installedFrom(WITH_GO, FROM_GOPATH)],
};

const WORKING: Record<string, Fixture> = {
  "a program on the image's own PATH": debian([program('/opt/bin/ytt')], exec('ytt'), {
    env: ['PATH=/opt/bin:/usr/bin'],
  }),
  'a chain of relative links': debian(
    [program('/opt/v1/ytt'), link('/opt/current', 'v1'), link(YTT, '../../../opt/current/ytt')],
    exec('ytt'),
  ),
  'a link whose .. follows another link': debian(
    [program('/opt/a/ytt'), directory('/opt/a/b'), link('/srv', '/opt/a/b'), link(YTT, '/srv/../ytt')],
    exec('ytt'),
  ),
  'a loop of links': debian([link(YTT, '/opt/ytt'), link('/opt/ytt', YTT)], sh('ytt || cat all.yaml')),
  'a link into a mount': debian([link(YTT, '/tools/ytt')], downloaded('/tools')),
  'a mount through a linked directory': debian([], downloaded('/bin/ytt', 'ytt'), { env: ['PATH=/usr/bin'] }),
  'a mount at a link': debian([directory('/srv/bin'), link('/opt/bin', '/srv/bin')], downloaded('/opt/bin'), {
    env: ['PATH=/srv/bin'],
  }),
  'a mount under a linked directory on PATH': debian(
    [directory('/srv/bin'), link('/opt/bin', '/srv/bin')],
    downloaded('/srv/bin'),
    { env: ['PATH=/opt/bin'] },
  ),
  'a home that is a link': debian([directory('/var/home'), link('/home', 'var/home')], exec('cat all.yaml')),
  'a program that one of two platforms has': onlyOnAmd64({}),
  'a program in a directory that is not fully listed': debian(
    [directory('/usr/local/bin', { partial: true })],
    exec('ytt'),
  ),
  'an interpreter that is there': debian(
    [program('/usr/bin/python3'), { paths: [RUN], interpreter: '/usr/bin/env python3' }],
    exec('render'),
  ),
  'a baked definition': debian([baked(['cat', 'all.yaml'])], {
    without: ['config'],
    source: { plugin: { name: 'render' } },
  }),
  'the server as CMD': debian([], NO_COMMAND, { cmd: [SERVER] }),
  'an ENTRYPOINT that starts its CMD': debian([script(RUN, '#!/bin/sh\nexec "$@"\n')], NO_COMMAND, {
    entrypoint: [RUN],
    cmd: [SERVER],
  }),
  'bash syntax where sh is bash': debian([link('/usr/bin/sh', 'bash')], sh('files=(a b); cat all.yaml')),
  "a write to the user's directory": debian(
    [directory('/cache', { owner: 999 })],
    sh('cp all.yaml /cache/a && cat /cache/a'),
  ),
  'a write to a directory of group 0': debian(
    [directory('/cache', { mode: '0775' })],
    sh('cp all.yaml /cache/a && cat /cache/a'),
  ),
  'a write to a VOLUME of a read-only root': debian(
    [directory('/cache', { owner: 999 })],
    { ...sh('cp all.yaml /cache/a && cat /cache/a'), ...READ_ONLY },
    { volumes: ['/cache'] },
  ),
  'a write through a link into a mount': debian([link('/cache', '/tmp')], {
    ...sh('cp all.yaml /cache/a && cat /tmp/a'),
    ...READ_ONLY,
  }),
  'a write to a directory that its owner opens': debian(
    [directory('/cache', { owner: 999, mode: '0555' })],
    sh('chmod u+w /cache && cp all.yaml /cache/a && cat /cache/a'),
  ),
  'a script that chmod -R makes executable': debian(
    [directory('/app', { owner: 999 }), script('/app/run', '#!/bin/sh\ncat all.yaml\n', { mode: '0644', owner: 999 })],
    sh('chmod -R +x /app && /app/run'),
  ),
  'a tool that root installs': debian([program('/usr/bin/apt-get')], {
    ...sh('apt-get install -y ytt >&2 && ytt'),
    ...AS_ROOT,
  }),
  'a tool that sudo installs': debian(
    [program('/usr/bin/sudo', { mode: '4755' })],
    sh('sudo apt-get install -y ytt >&2 && ytt'),
  ),
  'files that the runtime adds': debian([], sh('cat /etc/resolv.conf /etc/hosts /proc/version >&2 && cat all.yaml')),
  'a utility that is a script': debian(
    [script('/usr/bin/which', '#!/bin/sh\nset -ef\nfor x in $PATH; do echo $x; done\n')],
    sh('which cat >&2; cat all.yaml'),
  ),
  'a helm that is a wrapper': debian(
    [script('/usr/local/bin/helm', '#!/bin/sh\ncat all.yaml\n')],
    exec('helm render --all'),
  ),
  'a numeric USER under runAsNonRoot': debian([], NON_ROOT, { user: '999:999' }),
  'a named USER on OpenShift': debian(
    [],
    { ...NON_ROOT, installer: { image: 'registry.redhat.io/openshift4/ose-cli' }, install: 'true' },
    { user: 'render' },
  ),
  'a variable that the image sets': installedFrom(WITH_GO, FROM_GOPATH, { env: ['GOPATH=/go'] }),
  'a variable that the manifest sets': installedFrom(
    WITH_GO,
    FROM_GOPATH,
    {},
    { env: [{ name: 'GOPATH', value: '/go' }] },
  ),
  'a variable that a Secret may set': installedFrom(
    WITH_GO,
    FROM_GOPATH,
    {},
    { envFrom: [{ secretRef: { name: 'go' } }] },
  ),
  'a variable whose value is not known': installedFrom(WITH_GO, FROM_GOPATH, { env: ['GOPATH'] }),
  'a variable that a builtin sets': installedFrom(
    WITH_GO,
    `printf -v GOPATH /go; ${FROM_GOPATH}`,
    {},
    { command: ['bash', '-ec'] },
  ),
  'a variable that a cluster may inject': installedFrom(
    WITH_GO,
    'cp "$SSL_CERT_FILE" /tools/ca.crt; cp /go/bin/ytt /tools/',
  ),
  'an ENTRYPOINT that is reset': debian([], NO_COMMAND, { entrypoint: [''], cmd: [SERVER] }),
  'a launcher as CMD': debian([program('/launcher')], NO_COMMAND, { cmd: ['/launcher'] }),
  'a login shell as ENTRYPOINT': debian([], NO_COMMAND, { entrypoint: ['bash', '-lc', `exec ${SERVER}`] }),
  'a PATH from BASH_ENV': debian([program('/opt/ytt')], { generate: 'ytt' }, { env: ['BASH_ENV=/etc/env.sh'] }),
  'a .. after a linked directory': debian(
    LINKED_RELEASE,
    sh('cat /opt/bin/../libexec/main >&2; /opt/bin/../libexec/main'),
  ),
  'a .. after a linked directory on PATH': debian(LINKED_RELEASE, exec('main'), { env: ['PATH=/opt/bin/../libexec'] }),
  'a cd .. out of a linked directory': debian(
    [...LINKED_RELEASE, directory('/opt/data')],
    sh('(cd /opt/bin/../data) && cat all.yaml'),
  ),
  'a socket directory that is mounted at its real path': debian(
    [link('/home/argocd', '/opt/app'), directory('/opt/app')],
    {
      ...exec('cat all.yaml'),
      without: ['socket'],
      mounts: [{ name: 'plugins', mountPath: '/opt/app/cmp-server/plugins' }],
    },
  ),
  'a home from a mounted /etc/passwd': debian([], {
    ...sh('mkdir -p "$HOME/.cache" && cat all.yaml'),
    files: { passwd: 'render:x:999:999::/tmp:/bin/sh\n' },
    mounts: [{ name: 'definitions', mountPath: '/etc/passwd', subPath: 'passwd' }],
  }),
  'an installer with the name of a utility': installedFrom([...DEBIAN, program('/usr/local/bin/sync')], 'sync'),
  'a tool that a setuid helper installs': debian([program('/usr/bin/get', { mode: '4755' })], sh('get ytt >&2 && ytt')),
  'a second copy on PATH, after one with no loader': debian(
    [program(YTT, { loader: MUSL }), program('/usr/bin/ytt')],
    sh('ytt'),
  ),
  'a branch for another system in a script of the image': debian(
    [script(RUN, '#!/bin/sh\ncase "$SYSTEM" in CYGWIN*) cygpath -w . ;; esac\ncat all.yaml\n')],
    exec('render'),
  ),
  'a write under a directory that is not fully listed': debian([directory('/var/log', { partial: true })], {
    ...sh('cp all.yaml /var/log/a && cat all.yaml'),
    ...READ_ONLY,
  }),
  'a directory that is copied whole': installedFrom(WITH_GO, 'cp -r /go/bin/. /tools/'),
};

test.each(Object.entries(FAILING))('fails: %s', (_, [rule, sample]) => {
  expect(verdicts(sample).filter((verdict) => verdict.startsWith('error'))).toEqual([`error ${rule}`]);
});

test.each(Object.entries(WORKING))('works: %s', (_, sample) => {
  // The ConfigMap of a sidecar with a baked definition is left unused.
  const findings = judge(sample).filter(({ rule, severity }) => severity !== 'info' && rule !== 'plugin-not-served');
  expect(findings.map(({ message }) => message)).toEqual([]);
});

describe('what is only likely is a warning', () => {
  test('an applet that busybox may have without a link', () => {
    expect(verdicts(sidecarOn(ALPINE, sh('sed s/a/b/ all.yaml')))).toEqual(['warning program-not-found']);
  });

  test('a named USER in a namespace with the ConfigMap of OpenShift', () => {
    const objects = [manifest('ConfigMap', 'openshift-service-ca.crt', { data: {} })];
    expect(verdicts(debian([], { ...NON_ROOT, objects }, { user: 'render' }))).toEqual(['warning root-image-refused']);
  });

  test('a flag that an old helm takes', () => {
    const sample = debian([program('/usr/local/bin/helm')], exec('helm template --name shop .'));
    expect(verdicts(sample)).toEqual(['warning helm-arguments-invalid']);
  });
});

test('a PATH that an unread Secret may set can lead to a program anywhere in the image', () => {
  const fixture = { ...exec('ytt'), sidecar: { envFrom: [{ secretRef: { name: 'path' } }] } };
  expect(verdicts(debian([program('/opt/ytt')], fixture))).toEqual(['warning neighbour-absent']);
  expect(verdicts(debian([], fixture))).toContain('error program-not-found');
});

test('a baked definition counts as served', () => {
  const named = (name: string) =>
    verdicts(debian([baked(['cat', 'all.yaml'])], { without: ['config'], source: { plugin: { name } } }));
  expect(named('render').join()).not.toContain('plugin-name-unknown');
  expect(named('rendre').join()).toContain('plugin-name-unknown');
});

test('a misspelt program is answered with the one that the image has', () => {
  const [finding] = judge(debian([program('/usr/local/bin/render-manifests')], exec('render-manifest')));
  expect(finding?.fix).toContain('Did you mean render-manifests?');
});

test('a finding in a script of the image says so', () => {
  const [finding] = judge(FAILING['a baked script that runs a missing tool']![1]);
  expect(finding).toMatchObject({
    path: expect.stringMatching(/\.image$/),
    message: expect.stringContaining('in a file of the image'),
  });
});

test.each([
  ['is long', 'cat all.yaml >/dev/null\n'.repeat(2500)],
  [
    'does much',
    `${[1, 2, 3, 4, 5, 6].map((n) => `f${n}() { ${`f${n + 1}; `.repeat(8)} }`).join('\n')}\nf7() { cat a; }\nf1\n`,
  ],
])('a script of the image that %s leaves the rest of the pod checked', (_, body) => {
  const sample = debian([script(RUN, `#!/bin/sh\n${body}`)], { ...exec('render'), without: ['socket'] });
  expect(verdicts(sample)).toEqual(['error socket-not-shared']);
});

test('a credential among the variables of an image is never printed', () => {
  const printed = (name: string) =>
    JSON.stringify(judge(debian([], sh(`cat "/opt/$${name}"`), { env: [`${name}=CANARY`] })));
  expect(printed('FLAVOUR')).toContain('/opt/CANARY');
  expect(printed('GITHUB_TOKEN')).not.toContain('CANARY');
});
