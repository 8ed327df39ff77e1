// Leader election as in client-go, tools/leaderelection/leaderelection.go, and with its default times.

import { dig, type Fields, mapOf, numberOf, textOf } from '../model/fields.ts';
import { type Api, StatusError } from '../sources/cluster/api.ts';
import type { ApiResponse } from '../sources/cluster/response.ts';

export const RETRY_PERIOD_MS = 2000;
const LEASE_SECONDS = 15;
/** Shorter than the Lease, so that a leader has stopped before another can start. */
const RENEW_DEADLINE_MS = 10_000;
const TIMEOUT_MS = 4000;

const HANDOVER_ANNOTATION = 'cmp-guard/refreshes';

/** A Lease's times must have six digits after the seconds. */
function microTime(): string {
  return new Date().toISOString().replace('Z', '000Z');
}

export class Lease {
  /** What the leader tells its successor. It is stored with each renewal, which only the holder can make. */
  handover = '';
  /** As this replica last wrote it. Undefined when it must be read again. */
  private written: Fields | undefined;
  private renewedAt = -Infinity;
  /** Clocks differ, so a Lease expires by how long this replica has seen it unchanged. */
  private observed = { spec: '', since: 0 };
  private readonly collection: string;

  constructor(
    private readonly api: Api,
    namespace: string,
    private readonly name: string,
    private readonly identity: string,
  ) {
    this.collection = `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`;
  }

  get isHeld(): boolean {
    return performance.now() - this.renewedAt < RENEW_DEADLINE_MS;
  }

  /** Renews the Lease, or takes it if it is free. */
  async tryToHold(): Promise<void> {
    const stored = (this.isHeld && this.written) || (await this.read());
    const spec = mapOf(stored?.spec);
    const isOurs = spec.holderIdentity === this.identity;
    if (stored && !isOurs) this.renewedAt = -Infinity;
    if (!isOurs && !this.isFree(spec)) return;
    if (stored && !isOurs) this.handover = textOf(dig(stored, 'metadata', 'annotations', HANDOVER_ANNOTATION));

    const sentAt = performance.now();
    const renewTime = microTime();
    const leaseTransitions = (numberOf(spec.leaseTransitions) ?? -1) + 1;
    const acquired = isOurs ? spec : { holderIdentity: this.identity, acquireTime: renewTime, leaseTransitions };
    if (await this.write(stored, { ...acquired, renewTime, leaseDurationSeconds: LEASE_SECONDS }))
      this.renewedAt = sentAt;
  }

  /** Lets another replica take over at once. */
  async release(): Promise<void> {
    if (!this.isHeld) return;
    this.renewedAt = -Infinity;
    const stored = this.written ?? (await this.read());
    if (dig(stored, 'spec', 'holderIdentity') !== this.identity) return;
    await this.write(stored, { ...mapOf(stored?.spec), holderIdentity: '' });
  }

  private isFree(spec: Fields): boolean {
    const text = JSON.stringify(spec);
    if (text !== this.observed.spec) this.observed = { spec: text, since: performance.now() };
    const durationMs = (numberOf(spec.leaseDurationSeconds) ?? LEASE_SECONDS) * 1000;
    return !spec.holderIdentity || performance.now() - this.observed.since > durationMs;
  }

  private async read(): Promise<Fields | undefined> {
    const response = await this.send('GET');
    if (response.status === 404) return undefined;
    if (response.status !== 200) throw new StatusError('read the Lease', response);
    return mapOf(response.body);
  }

  /** False if someone else wrote or deleted it first. */
  private async write(stored: Fields | undefined, spec: Fields): Promise<boolean> {
    const metadata = mapOf(stored?.metadata);
    const annotations = { ...mapOf(metadata.annotations), [HANDOVER_ANNOTATION]: this.handover || undefined };
    this.written = undefined;
    const response = await this.send(stored ? 'PUT' : 'POST', {
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: { ...metadata, name: this.name, annotations, managedFields: undefined },
      spec,
    });
    if (response.status === 409 || (stored && response.status === 404)) return false;
    if (response.status >= 300) throw new StatusError('write the Lease', response);
    this.written = mapOf(response.body);
    return true;
  }

  private send(method: string, body?: Fields): Promise<ApiResponse> {
    const path = method === 'POST' ? this.collection : `${this.collection}/${this.name}`;
    return this.api.request(method, path, { body, timeoutMs: TIMEOUT_MS });
  }
}
