// `why APP` against a real kubelet and Argo CD's own controller.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Fixture, manifest, officialImage, render } from '../../src/rules/examples/fixture.ts';
import { eventually } from '../support/eventually.ts';
import { CMP_GUARD, run, succeed } from '../support/processes.ts';
import { pushStandIn } from './images/stand-ins.ts';
import { inNamespace, installArgocd, REDIS_FLAG } from './node/argocd.ts';
import { apply, kubectl } from './node/client.ts';
import { KUBECONFIG } from './node/layout.ts';
import { APP_PATH, REPOSITORY_URL } from './servers/repository.ts';

const PLACE = { namespace: 'diagnosed', address: '10.96.0.91' };
const PATIENTLY = { timeoutMs: 180_000, intervalMs: 2000 };

const APPLICATION = manifest('Application', 'shop', {
  spec: {
    project: 'default',
    source: { repoURL: REPOSITORY_URL, path: APP_PATH, targetRevision: 'main', plugin: { name: 'render' } },
    destination: { server: 'https://kubernetes.default.svc', namespace: PLACE.namespace },
  },
});

const inArgocd = (...args: string[]) => succeed(kubectl([`--namespace=${PLACE.namespace}`, ...args]));

function deploy(fixture: Fixture) {
  const repoServer = render({ ...fixture, main: { args: [REDIS_FLAG] }, pod: { terminationGracePeriodSeconds: 0 } });
  const account = manifest('ServiceAccount', 'argocd-repo-server', {});
  return succeed(apply(inNamespace(PLACE.namespace, [account, ...repoServer, APPLICATION])));
}

async function why() {
  const args = [CMP_GUARD, 'why', `${PLACE.namespace}/shop`, '--kubeconfig', KUBECONFIG, '--format=json'];
  return JSON.parse(await succeed(run(process.execPath, args)));
}

beforeAll(async () => {
  await pushStandIn(officialImage());
  await installArgocd(PLACE);
});

// The controller watches every object on the node, which would slow the tests that follow.
afterAll(() => inArgocd('delete', 'deployments,applications', '--all'));

test('why APP reads the log of a sidecar that crashes, and confirms its cause', async () => {
  await deploy({ without: ['socket'] });
  await eventually(async () => {
    const { causes, errors } = await why();
    expect(errors).toContainEqual({
      origin: expect.stringContaining('Container render'),
      message: expect.stringContaining('render.sock: bind: no such file or directory'),
    });
    expect(causes[0]).toMatchObject({ rule: 'socket-not-shared', confirmed: true, owner: 'platform' });
  }, PATIENTLY);
});

test("why APP confirms the cause of the Application's condition", async () => {
  await deploy({ generate: ['ytt', '-f', '.'] });
  await inArgocd('rollout', 'status', 'deployment/argocd-repo-server', '--timeout=180s');
  await eventually(async () => {
    await inArgocd('annotate', '--overwrite', 'application/shop', 'argocd.argoproj.io/refresh=hard');
    const { causes, errors, notChecked } = await why();
    expect(errors[0]).toEqual({
      origin: 'Condition ComparisonError',
      message: 'exec: "ytt": executable file not found in $PATH',
    });
    expect(causes[0]).toMatchObject({ rule: 'program-not-found', confirmed: true });
    expect(notChecked).toEqual([]);
  }, PATIENTLY);
});
