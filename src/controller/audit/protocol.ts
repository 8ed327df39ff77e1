// What the audit's thread and the main thread say to each other.

import type { Config } from '../../engine/config.ts';
import type { Crash } from '../../engine/evaluation.ts';
import type { Finding } from '../../engine/finding.ts';
import type { Unread } from '../../engine/object-loader.ts';
import type { Lookup } from '../../model/lookup.ts';
import type { ObjectSource } from '../../model/source.ts';
import type { ImageSteps } from '../../sources/registry/source.ts';
import type { Collection } from '../cache.ts';
import type { Event } from '../events.ts';

export interface AuditInput {
  config: Config;
  collections: readonly Collection[];
  readsImages: boolean;
  buildsSidecars: boolean;
}

/** The thread has no connection of its own, and asks the main thread for these. */
export interface Lookups extends ImageSteps, Pick<ObjectSource, 'get' | 'can'> {
  /** The JSON of each object, which is much cheaper to pass than the object. */
  list(collection: Collection): Promise<Lookup<readonly string[]>>;
  mayContact(reference: string): boolean;
}

export interface AuditReport {
  counts: (Pick<Finding, 'rule' | 'severity'> & { count: number })[];
  events: Event[];
  crashes: Crash[];
  unread: Unread[];
}

export type Question = { id: number; method: keyof Lookups; args: unknown[] };
export type Reply = { id: number; value?: unknown; error?: string };
export type WorkerMessage = Question | { report: AuditReport };
