import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { expect } from 'vitest';
import { officialImage } from '../../../src/rules/examples/fixture.ts';
import { eventually } from '../../support/eventually.ts';
import { patched } from '../../support/review.ts';
import type { Cluster, Guard } from '../support/index.ts';
import type { LookupProxy } from '../support/lookups.ts';
import { configMaps, deployments } from '../support/objects.ts';
import { RECORD } from '../support/writes.ts';
import { type Answer, Clients } from './clients.ts';
import { checkLaws, isSound, type Platform, pristine, type Transition } from './laws.ts';
import { APPLICATION, configMapOf, type Design, PLAINEST, workloadOf } from './manifests.ts';
import { configMapsOf, type Definition, sidecarOf, withoutSidecar } from './sidecars.ts';
import type { Client, Sequence, Step } from './steps.ts';
import { additionsOf, declarationOf, recordOf, where, wiringOf } from './wiring.ts';

export interface Bench {
  cluster: Cluster;
  guard: Guard;
  lookups: LookupProxy;
  chart: string;
  /** Counts the steps that were taken and the checks that were made. */
  count: (what: string) => void;
}

type Effect = Answer & Pick<Transition, 'leavesTemplate' | 'declares' | 'manifest'>;

const TIMEOUT_MS = 60_000;
const APPLICATIONS = '/apis/argoproj.io/v1alpha1/namespaces/argocd/applications';
const REPLICA_SETS = '/apis/apps/v1/namespaces/argocd/replicasets';

const inTemplate = (template: object) => ({ spec: { template } });
const inSidecar = (fields: object) => inTemplate({ spec: { containers: [{ name: 'render', ...fields }] } });

/** One Deployment from its create on, with what its user has done to it. */
class Life {
  private readonly clients: Clients;
  private design: Design;
  private platform: Platform = { plugins: 'vault', definition: 'none' };
  private hasApplication = false;
  private stored: any;
  private readonly history: any[] = [];
  private readonly everDeclared = new Set<string>();
  private readonly revisions: { number: number; design: Design }[] = [];
  /** All that the user declares, while that is known. */
  private manifest: any;
  /** The client whose own memory of the last manifest is what is stored, so that its merge leaves nothing behind. */
  private inStep: Client | undefined;
  /** Nothing but the last manifest has changed the template. */
  private isAsWritten = false;
  private taken = 0;

  constructor(
    private readonly bench: Bench,
    private readonly sequence: Sequence,
    private readonly name: string,
  ) {
    this.clients = new Clients(bench.cluster, bench.chart, name);
    this.design = { ...PLAINEST, ...sequence.start };
  }

  /** Resolves to whether the Deployment is still there. */
  async take(step: Step, undoFollows: boolean): Promise<boolean> {
    const { guard, lookups, count } = this.bench;
    const before = this.stored;
    const act = (): Promise<Effect> => this.act(step);
    this.taken++;
    const effect = await (!step.during
      ? act()
      : step.during === 'outage'
        ? guard.whileDown(act)
        : lookups.whileFailing(act));
    if (step.during) count(step.during);
    const after = await this.read(false);
    const { platform, everDeclared } = this;
    for (const law of await checkLaws({ ...effect, step, before, after, platform, everDeclared })) count(law);
    // A forced apply deletes what Kubernetes itself refuses.
    if (!after || (before && after.metadata.uid !== before.metadata.uid)) return false;
    await this.comeToRest(step, before, after);
    this.stored = await this.read(undoFollows);
    await this.storeAgain();
    return true;
  }

  async define(definition: Definition): Promise<void> {
    const { api } = this.bench.cluster;
    const [body] = configMapsOf(definition);
    const [had] = configMapsOf(this.platform.definition);
    this.platform = { ...this.platform, definition };
    if (!body && !had) return;
    const { status } = await api.request(
      had ? (body ? 'PUT' : 'DELETE') : 'POST',
      configMaps() + (had ? '/extra' : ''),
      { body },
    );
    expect(status).toBeLessThan(300);
  }

  /** Waits for the controller: the sidecar becomes what a fresh create would store, with at most one rollout. */
  private async comeToRest(step: Step, before: any, after: any): Promise<void> {
    const { cluster, count } = this.bench;
    if (this.platform.definition === 'unreadable') {
      if (step.during === 'outage' || !['define', 'label', 'restart', 'patch'].includes(step.do)) return;
      count('an unreadable definition leaves its sidecar');
      return expect(sidecarOf(after)).toEqual(sidecarOf(before));
    }
    const declared = declarationOf(withoutSidecar(after));
    const created = patched(declared, await pristine(this.platform)('mutate', declared));
    // The API server fills in the defaults. Under the bypass the webhook leaves the sidecar as it is sent.
    created.metadata = { name: 'fresh', annotations: { 'cmp-guard/ignore': '*' } };
    const fresh: any = await cluster.api.request('POST', `${deployments()}?dryRun=All`, { body: created });
    if (fresh.status !== 201) return;
    const atRest = await eventually(async () => {
      const stored = await this.read(false);
      expect(sidecarOf(stored)).toEqual(sidecarOf(fresh.body));
      expect(stored.metadata.managedFields.map(({ manager }: any) => manager)).not.toContain('cmp-guard');
      return stored;
    });
    const writes = atRest.metadata.generation - after.metadata.generation;
    const mayWrite = step.do === 'define' || step.do === 'configure' || step.during;
    expect(writes, 'the writes of the controller').toBeLessThanOrEqual(mayWrite ? 1 : 0);
    count(writes > 0 ? 'the controller writes once' : 'the controller rests');
  }

  async end(): Promise<void> {
    const { api } = this.bench.cluster;
    if (this.platform.plugins !== 'vault')
      await api.request('PUT', `${configMaps()}/plugins`, { body: configMapOf('vault') });
    if (this.hasApplication) await api.request('DELETE', APPLICATIONS);
    for (const path of [this.clients.path, REPLICA_SETS, '/api/v1/namespaces/argocd/secrets'])
      await api.request('DELETE', path);
    await this.define('none');
  }

  /** An undo needs the controller to have made its ReplicaSet. */
  private async read(settled: boolean): Promise<any> {
    const { api } = this.bench.cluster;
    const deadline = performance.now() + TIMEOUT_MS;
    while (performance.now() < deadline) {
      const { status, body }: any = await api.request('GET', this.clients.path, { timeoutMs: TIMEOUT_MS });
      if (status === 404) return undefined;
      if (!settled || body.status.observedGeneration === body.metadata.generation) return body;
      await sleep(30);
    }
    throw new Error('The Deployment controller did not catch up.');
  }

  /** A template that was stored and works can be stored again. */
  private async storeAgain(): Promise<void> {
    const others = this.history.filter(({ spec }) => !isDeepStrictEqual(spec.template, this.stored.spec.template));
    this.history.splice(0, Infinity, ...others, this.stored);
    const earlier = others[this.taken % others.length];
    if (!earlier || !(await isSound(earlier, this.platform))) return;
    const { refusal, body } = await this.clients.tryUndo(earlier, this.stored);
    expect(refusal, 'an earlier template is admitted again').toBeUndefined();
    // Any change takes the leftovers out of what the user has declared since.
    const declared = wiringOf(workloadOf(this.design));
    if (Object.keys(recordOf(withoutSidecar(this.stored))).some((slot) => slot in declared)) return;
    // Its sidecar follows the definition of today.
    const shown = isDeepStrictEqual(sidecarOf(earlier), sidecarOf(body)) ? (each: any) => each : withoutSidecar;
    expect(shown(body).spec.template, 'an earlier template is stored again').toEqual(shown(earlier).spec.template);
    this.bench.count('an earlier template is stored again');
  }

  private async act(step: Step): Promise<Effect> {
    const { cluster, count } = this.bench;
    const { client } = this.sequence;
    const mark = String(this.taken);
    if (step.do !== 'write' && step.do !== 'rollback' && step.do !== 'undo') count(step.do);
    switch (step.do) {
      case 'write': {
        const by = step.by ?? client;
        const design = { ...this.design, ...step.change };
        const options = { forced: step.forced, creates: !this.stored };
        const isWhole = !this.stored || by === 'replace' || (by === 'helm3' && step.forced && this.inStep === by);
        count(step.forced && by !== 'replace' ? `${by}, forced` : by);
        const effect = await this.declare(by, design, isWhole, (workload) => this.clients.write(by, workload, options));
        const revision = /^REVISION: (\d+)/m.exec(effect.output)?.[1];
        if (revision && by === client) this.revisions.push({ number: Number(revision), design });
        return effect;
      }
      case 'rollback': {
        const revision = this.revisions.at(-2);
        if (!revision) return this.undo(step);
        count(`${client} rollback`);
        return this.declare(client, revision.design, false, () => this.clients.rollback(client, revision.number));
      }
      case 'undo':
        return this.undo(step);
      case 'label':
        return this.keep(this.clients.patch('label', { metadata: { labels: { step: mark } } }));
      case 'scale':
        return this.keep(this.clients.patch('scale', { spec: { replicas: this.taken } }, '/scale'));
      case 'restart':
        return this.touch(
          'rollout',
          inTemplate({ metadata: { annotations: { 'kubectl.kubernetes.io/restartedAt': mark } } }),
        );
      case 'patch':
        return this.touch(
          'patch',
          inTemplate({ spec: { containers: [{ name: 'repo-server', image: officialImage(`v3.1.${mark}`) }] } }),
        );
      case 'edit':
        // A record that is deleted while the webhook is down is gone for good.
        return this.edit(step.what === 'record' && step.during === 'outage' ? 'addition' : step.what);
      case 'configure': {
        this.platform = { ...this.platform, plugins: step.plugins };
        const { status } = await cluster.api.request('PUT', `${configMaps()}/plugins`, {
          body: configMapOf(step.plugins),
        });
        expect(status).toBe(200);
        return { output: '', leavesTemplate: true };
      }
      case 'define':
        await this.define(step.definition);
        return { output: '', leavesTemplate: true };
      case 'application': {
        this.hasApplication = !this.hasApplication;
        const { status } = await cluster.api.request(this.hasApplication ? 'POST' : 'DELETE', APPLICATIONS, {
          body: this.hasApplication ? APPLICATION : undefined,
        });
        expect(status).toBeLessThan(300);
        return { output: '', leavesTemplate: true };
      }
    }
  }

  /** A write of a whole manifest. */
  private async declare(
    by: Client,
    design: Design,
    isWhole: boolean,
    send: (workload: object) => Promise<Answer>,
  ): Promise<Effect> {
    const workload = workloadOf(design, this.name);
    const wiring = wiringOf(workload);
    // Helm 3 leaves no trace of a field that it declares with the value that is already there.
    const traceless =
      by === 'helm3' && !isWhole ? where(recordOf(withoutSidecar(this.stored)), (slot) => slot in wiring) : {};
    const isExact = (isWhole || this.inStep === by) && Object.keys(traceless).length === 0;
    const manifest = isExact ? workload : undefined;
    const isRepeat = this.inStep === by && isDeepStrictEqual(design, this.design) && this.isAsWritten;
    const answer = await send(workload);
    if (answer.refusal !== undefined) {
      // Helm keeps the manifest of a failed release, and merges from that.
      if (by.startsWith('helm') && this.inStep === by) this.inStep = undefined;
      return { ...answer, manifest };
    }
    for (const slot of Object.keys(wiring)) this.everDeclared.add(slot);
    Object.assign(this, { design, manifest, inStep: isExact ? by : undefined, isAsWritten: true });
    return { ...answer, manifest, leavesTemplate: isRepeat, declares: where(wiring, (slot) => !traceless[slot]) };
  }

  private async keep(write: Promise<Answer>): Promise<Effect> {
    const answer = await write;
    expect(answer.refusal, 'a write that leaves the template alone is admitted').toBeUndefined();
    return { ...answer, leavesTemplate: true };
  }

  /** A change to the template that leaves the user's volumes and mounts alone. */
  private async touch(command: string, patch: object): Promise<Effect> {
    const stored = withoutSidecar(this.stored);
    const record = recordOf(stored);
    const declares = where(wiringOf(stored), (slot) => !record[slot]);
    this.isAsWritten = false;
    const answer = await this.clients.patch(command, patch);
    return { ...answer, declares, manifest: this.manifest };
  }

  private async edit(what: 'login' | 'addition' | 'record'): Promise<Effect> {
    // After an outage the record may still list a mount that the user has declared since. To delete that is another edit.
    const declared = wiringOf(workloadOf(this.design));
    const additions = where(additionsOf(withoutSidecar(this.stored)), (slot) => !(slot in declared));
    const mount = Object.values(additions).findLast(({ mountPath }) => mountPath);
    const hasSidecar = this.stored.spec.template.spec.containers.some(({ name }: any) => name === 'render');
    if (what === 'addition' && mount)
      return this.touch('edit', inSidecar({ volumeMounts: [{ mountPath: mount.mountPath, $patch: 'delete' }] }));
    if (what === 'login' && hasSidecar) {
      Object.assign(this, { manifest: undefined, inStep: undefined });
      const settings = { AVP_AUTH_TYPE: 'approle', AVP_ROLE_ID: 'role', AVP_SECRET_ID: 'secret' };
      return this.touch('edit', inSidecar({ env: Object.entries(settings).map(([name, value]) => ({ name, value })) }));
    }
    const annotations = what === 'record' ? { [RECORD]: null } : { edited: String(this.taken) };
    return this.keep(this.clients.patch('edit', { metadata: { annotations } }));
  }

  private async undo({ during }: Step): Promise<Effect> {
    const earlier = this.history.at(-2);
    if (!earlier) return this.keep(this.clients.patch('label', { metadata: { labels: { undo: 'none' } } }));
    this.bench.count('undo');
    const answer = await this.clients.undo();
    if (during !== 'outage' && (await isSound(earlier, this.platform)))
      expect(answer.refusal, 'an undo to a template that works is admitted').toBeUndefined();
    if (answer.refusal === undefined) Object.assign(this, { manifest: undefined, inStep: undefined });
    return answer;
  }
}

let lives = 0;

/** Rejects at the first step after which a law does not hold. */
export async function runSequence(bench: Bench, sequence: Sequence): Promise<void> {
  const life = new Life(bench, sequence, `repo-server-${++lives}`);
  const steps: Step[] = [{ do: 'write', change: {}, forced: false }, ...sequence.steps];
  try {
    await life.define(sequence.definition);
    for (const [index, step] of steps.entries()) {
      const undoFollows = steps.slice(index + 1).some((later) => later.do === 'undo' || later.do === 'rollback');
      // Nothing else needs the Deployment controller, which writes more than all the steps together.
      bench.cluster.signalControllers(undoFollows ? 'SIGCONT' : 'SIGSTOP');
      if (!(await life.take(step, undoFollows))) break;
    }
  } finally {
    await life.end();
  }
}
