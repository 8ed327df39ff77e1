import { describe, expect, test } from 'vitest';
import { imageLookup } from '../../src/images/index.ts';
import { manifest, variables } from '../../src/rules/examples/fixture.ts';
import { modelledSidecar } from '../support/sidecar.ts';

describe('the value of A, with ? for unknown', () => {
  const objects = [
    manifest('ConfigMap', 'one', { data: { A: 'one', B: 'b' } }),
    manifest('ConfigMap', 'two', { data: { A: 'two' } }),
    manifest('Secret', 'login', { stringData: { A: 'hidden' } }),
  ];
  const from = (...names: string[]) => names.map((name) => ({ configMapRef: { name } }));
  const optional = { name: 'A', valueFrom: { configMapKeyRef: { name: 'two', key: 'none', optional: true } } };

  test.each([
    ['nothing sets it', {}, undefined],
    ['the later source wins', { envFrom: from('one', 'two') }, 'two'],
    ['env beats envFrom', { envFrom: from('one'), env: variables({ A: 'own' }) }, 'own'],
    ['an unseen later source may set it', { envFrom: from('one', 'unseen') }, '?'],
    ['an unseen earlier source cannot', { envFrom: from('unseen', 'one') }, 'one'],
    ['a prefix', { envFrom: [{ ...from('one')[0], prefix: 'X_' }] }, undefined],
    ['an optional key that is not there', { envFrom: from('one'), env: [optional] }, 'one'],
    ['a reference to an earlier variable', { envFrom: from('one'), env: variables({ A: '$(B)-$$(B)' }) }, 'b-$(B)'],
    ['a reference to a later one', { env: variables({ A: '$(C)', C: 'c' }) }, '$(C)'],
    ['a Secret', { envFrom: [{ secretRef: { name: 'login' } }] }, '?'],
  ])('%s', (_, sidecar, expected) => {
    expect(modelledSidecar({ sidecar, objects }).container.env.text('A')?.replaceAll('\0', '?')).toBe(expected);
  });
});

describe('files', () => {
  const { container, workload } = modelledSidecar({
    install: 'touch /tools/a; mkdir -p /tools/b; wget -O- https://example.com/b.tar | tar -x -C /tools/b',
    mounts: [
      { name: 'tools', mountPath: '/run/tools' },
      { name: 'definitions', mountPath: '/run/tools/keys' },
      { name: 'claim', mountPath: '/data' },
    ],
    volumes: [{ name: 'claim', persistentVolumeClaim: { claimName: 'data' } }],
  });

  test.each([
    ['/run/tools/a', 'present', true],
    ['/var/run/tools/a', 'present', true],
    ['/run/tools/c', 'absent', true],
    ['/run/tools/b/any', 'unknown', true],
    ['/run/tools/keys/render.yaml', 'present', false],
    ['/run/tools/keys/a', 'absent', false],
    ['/data/any', 'unknown', undefined],
    ['/usr/local/bin/helm', 'present', false],
    ['/usr/local/bin/jq', 'absent', false],
    ['/etc/any', 'unknown', false],
    ['/home/argocd/.cache', 'absent', true],
  ])('%s is %s, and writable: %s', (path, state, writable) => {
    expect([workload.filesystem.find(container, path).state, container.canWrite(path)]).toEqual([state, writable]);
  });
});

test.each([
  ['quay.io/argoproj/argocd:v2.14.21', 2014, true],
  ['quay.io/argoproj/argocd:v3.0.0-rc2@sha256:abc', 3000, true],
  ['index.docker.io/argoproj/argocd:v2.4.1', 2004, true],
  ['quay.io/argoproj/argocd:latest', undefined, false],
  ['quay.io/argoproj/argocd:v9.0.0', 9000, false],
  ['mirror.example.com:5000/argoproj/argocd:v3.1.5', 3001, false],
  ['example.com/team/argocd:v2.9.3-tools', 2009, false],
  ['example.com/team/argocd:1.4.0', undefined, false],
])('%s has version %s, and its contents are proof: %s', (reference, version, proven) => {
  const image = imageLookup([])(reference, modelledSidecar({}).container.pod);
  expect([image.argocdVersion, image.proven]).toEqual([version, proven]);
});
