import type { Logger } from 'pino';
import type { ReviewerSettings } from '../admission/review.ts';
import type { Engine } from '../engine/engine.ts';
import type { Api } from '../sources/cluster/api.ts';
import type { ReviewImages } from '../sources/registry/review-images.ts';
import type { Cache, Scope } from './cache.ts';
import type { Event } from './events.ts';
import type { ControllerMetrics, TaskName } from './metrics.ts';

export interface ControllerSettings extends ReviewerSettings, Scope {
  readSecrets: boolean;
  auditIntervalMs: number;
}

/** What the controller shares with the rest of the process. */
export interface Services {
  engine: Engine;
  settings: ControllerSettings;
  images: ReviewImages | undefined;
  metrics: ControllerMetrics;
  log: Logger;
  /** Logs and counts. */
  failed: (task: TaskName, error: unknown) => void;
}

/** What a task has for as long as this replica leads. */
export interface LeaderContext extends Services {
  /** Sends no write once the Lease may have run out. */
  api: Api;
  cache: Cache;
  /** Aborted when this replica stops leading. */
  signal: AbortSignal;
  /** Never rejects: no task fails for the sake of an Event. */
  record: (event: Event) => Promise<void>;
}
