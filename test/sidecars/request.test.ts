// What spec.x-sidecar refuses, and how the refusal reads.
import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { load } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { checked, placeOf } from '../support/cli.ts';
import { judge } from '../support/judge.ts';
import { configMap } from '../support/manifests.ts';
import { readerOf, webhookOver } from '../support/review.ts';
import { mutated, plugin, repoServer, SUM } from './support.ts';

const URL = 'https://example.com/ytt';
const tool = (fields: object) => ({ tools: [{ name: 'ytt', url: URL, sha256: SUM, ...fields }] });
const volume = (source: object, mountPath = '/data') => ({
  volumes: [{ name: 'data', ...source }],
  volumeMounts: [{ name: 'data', mountPath }],
});
const RESTRICTED = 'asks for more than the restricted Pod Security level allows';

describe('a mistake is an error that names the field and the fix', () => {
  test.each<[unknown, string, string]>([
    [true, 'spec.x-sidecar is a boolean', 'Write x-sidecar: {}'],
    [{ tool: [] }, 'has no field "tool"', 'Write tools.'],
    [{ tools: { name: 'ytt' } }, 'tools is a map', 'Write it as a list'],
    [tool({ sha256: undefined }), 'tools[0] has a url but no sha256', 'sha256sum'],
    [tool({ sha256: 'abc' }), 'tools[0].sha256 is not valid', '64 hexadecimal digits'],
    [tool({ sha256: { x86_64: SUM } }), 'has no field "x86_64"', 'amd64 and arm64'],
    [tool({ url: `${URL}-{arch}` }), 'is one checksum, but the url differs', '{amd64:'],
    [tool({ url: { amd64: URL }, sha256: { amd64: SUM, arm64: SUM } }), 'url has no arm64', 'Add it.'],
    [tool({ url: 'file:///etc/passwd' }), 'url is not valid', 'https://'],
    [tool({ url: `${URL}.tar.gz` }), 'is an archive with no path', 'tar -tzf'],
    [tool({ url: `${URL}.zip`, path: 'ytt' }), 'other than .tar.gz', 'from an image'],
    [tool({ name: '../ytt' }), 'name is not valid', 'letters, digits'],
    [tool({ url: `${URL}.tgz`, path: '--to-command=id' }), 'path is not valid', 'tar -tzf'],
    [tool({ image: 'tools:1' }), 'needs either a url or an image', 'image and path'],
    [{ tools: [{ name: 'ytt', image: 'tools:1' }] }, 'absolute path', '/usr/local/bin/ytt'],
    [{ tools: [tool({}).tools[0], tool({}).tools[0]] }, 'repeats that of an earlier item', 'Remove one'],
    [{ env: [{ name: 'PORT', value: 8200 }] }, 'env[0].value is a number', 'in quotes'],
    [{ env: { HOME: '/tmp' } }, 'env is a map', 'Write it as a list'],
    [{ envFrom: [{ secretRef: { name: 'Vault' } }] }, 'secretRef.name is not valid', 'lower-case'],
    [{ resources: { requests: { memory: '1Gi' }, limits: { memory: '512Mi' } } }, 'is above its limit', 'Lower'],
    [{ resources: { limits: { memory: '1GB' } } }, 'memory is not valid', '256Mi'],
    [{ volumes: [{ name: 'data', emptyDir: {} }] }, 'is not mounted', 'volumeMounts'],
    [volume({ emptyDir: {} }, '/run/argocd/x'), 'is within /var/run/argocd', 'another path'],
    [volume({ hostPath: { path: '/' } }), RESTRICTED, 'by hand'],
    [{ hostNetwork: true }, RESTRICTED, 'by hand'],
    [{ hostPID: true }, RESTRICTED, 'by hand'],
    [{ securityContext: { privileged: true } }, RESTRICTED, 'by hand'],
    [{ securityContext: { allowPrivilegeEscalation: true } }, RESTRICTED, 'by hand'],
    [{ securityContext: { runAsUser: 0 } }, RESTRICTED, 'by hand'],
    [{ securityContext: { capabilities: { add: ['SYS_ADMIN'] } } }, RESTRICTED, 'by hand'],
    [{ securityContext: { seccompProfile: { type: 'Unconfined' } } }, 'type is not valid', 'RuntimeDefault'],
  ])('%j', async (request, message, fix) => {
    const findings = judge([plugin(request), repoServer()]).filter(({ severity }) => severity !== 'info');
    expect(findings).toEqual([
      expect.objectContaining({
        rule: 'sidecar-request-invalid',
        severity: 'error',
        message: expect.stringContaining(message),
        fix: expect.stringContaining(fix),
      }),
    ]);
    expect(await mutated(repoServer(), [plugin(request)])).toEqual(repoServer());
  });
});

const MISSPELT = `apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata: {name: demo}
spec:
  generate: {command: [kustomize, build]}
  x-sidecar:
    imag: example.com/tools:1
`;

describe('at apply', () => {
  const object = configMap('demo', { 'plugin.yaml': MISSPELT });
  const reply = async (others: object[], sidecars: boolean) =>
    (await webhookOver(readerOf(others), { sidecars })('validate', object)).response;

  test('it is refused with its line', async () => {
    const { allowed, status } = await reply([repoServer()], true);
    expect(allowed).toBe(false);
    expect(status?.message).toMatch(/has no field "imag" \(line 7 of key "plugin.yaml"\)[^]*Fix: Write image\./);
  });

  test('it is refused when an earlier version has its sidecar', async () => {
    expect((await reply([await mutated(repoServer(), [plugin({})])], true)).allowed).toBe(false);
  });

  test('it is admitted while no sidecars are built', async () => {
    expect(await reply([repoServer()], false)).toMatchObject({
      allowed: true,
      warnings: [expect.stringContaining('imag')],
    });
  });

  test('it is admitted where a hand-written sidecar serves the plugin', async () => {
    const mounts = [{ name: 'demo', mountPath: '/home/argocd/cmp-server/config' }];
    const served = repoServer({
      without: ['config'],
      mounts,
      volumes: [{ name: 'demo', configMap: { name: 'demo' } }],
    });
    expect((await reply([served], true)).allowed).toBe(true);
  });

  test('a password in a URL is refused, and not repeated', async () => {
    const withPassword = plugin(tool({ url: 'https://me:hunter2@example.com/ytt' }));
    const { response } = await webhookOver(readerOf([]), { sidecars: true })('validate', withPassword);
    expect(response.allowed).toBe(false);
    expect(JSON.stringify(response)).not.toContain('hunter2');
  });
});

test('in a file it points to its line, and a placeholder is only a warning', async () => {
  const files = { 'a/plugin.yaml': MISSPELT, 'b/plugin.yaml': MISSPELT.replace(/imag: .*/, 'image: ${IMAGE}') };
  expect((await checked(files)).faults).toMatchObject([
    { severity: 'error', ...placeOf(files, 'example.com/tools') },
    { severity: 'warning', ...placeOf(files, '${IMAGE}') },
  ]);
});

test('the JSON Schema tells an editor the same', () => {
  const validate = new Ajv({ allowUnionTypes: true }).compile(
    JSON.parse(readFileSync('schemas/plugin.schema.json', 'utf8')),
  );
  expect([validate(load(MISSPELT)), validate(load(MISSPELT.replace('imag:', 'image:')))]).toEqual([false, true]);
});
