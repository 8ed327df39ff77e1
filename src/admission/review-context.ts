import type { Engine, Purpose } from '../engine/engine.ts';
import type { Crash, Evaluation } from '../engine/evaluation.ts';
import type { Diagnostic, Finding } from '../engine/finding.ts';
import { type ObjectLoader, withObject } from '../engine/object-loader.ts';
import type { Budget } from '../model/budget.ts';
import type { KubeObject } from '../model/object.ts';
import type { User } from '../model/source.ts';
import type { JsonPatch } from '../mutation/editor.ts';
import type { ReviewerSettings } from './review.ts';

/** One review of one object. */
export interface ReviewContext {
  engine: Engine;
  settings: ReviewerSettings;
  object: KubeObject;
  /** The stored object, on UPDATE. */
  previous: KubeObject | undefined;
  dryRun: boolean;
  user?: User | undefined;
  loader: ObjectLoader;
  budget?: Budget;
}

/** What a webhook decided, before it becomes an AdmissionResponse. */
export interface AdmissionResult {
  denials: Diagnostic[];
  /** Most important first. */
  warnings: string[];
  findings: Finding[];
  ignored: string[];
  crashes: Crash[];
  patch: JsonPatch;
  repairs: string[];
}

export function emptyResult(): AdmissionResult {
  return { denials: [], warnings: [], findings: [], ignored: [], crashes: [], patch: [], repairs: [] };
}

export function resultOf({ findings, ignored, crashes }: Evaluation): AdmissionResult {
  return {
    ...emptyResult(),
    findings: findings.filter(({ severity }) => severity !== 'info'),
    ignored: [...ignored],
    crashes,
  };
}

/** Judges one object in the cluster as it will be once the object is stored. */
export function evaluateStored(review: ReviewContext, purpose: Purpose, object: KubeObject): Evaluation {
  return review.engine.evaluate(purpose, [object], withObject(review.loader, object), review);
}
