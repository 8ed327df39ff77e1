import { expect, test } from 'vitest';
import { sidecarOf } from '../../src/rules/setup.ts';
import { judgeFiles } from '../support/judge.ts';

const containers = [sidecarOf({})];
const volumes = [{ name: 'render-tmp' }, { name: 'definitions', configMap: { name: 'plugins' } }];
const pod = (spec: object) => ({ template: { spec } });
const patch = (name: string, spec: object) => [{ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name }, spec }];
const errors = (files: Record<string, object[]>) =>
  judgeFiles(files).flatMap(({ severity, rule }) => (severity === 'error' ? [rule] : []));

test('a patch that names nothing declares the volumes of the patch beside it', () => {
  const sidecar = patch('argocd-repo-server', pod({ containers }));
  expect(errors({ 'a.yaml': sidecar })).toContain('volume-undeclared');
  expect(errors({ 'a.yaml': sidecar, 'b.yaml': [{ spec: pod({ volumes }) }] })).toEqual([]);
});

test("a Deployment with the repo-server's selector and only a sidecar is a patch, whatever its name", () => {
  const selecting = (name: string) =>
    patch('any', { selector: { matchLabels: { name } }, ...pod({ containers, volumes }) });
  expect(errors({ 'a.yaml': selecting('renderer') })).toContain('volume-undeclared');
  expect(errors({ 'a.yaml': selecting('argocd-repo-server') })).toEqual([]);
});
