import { imageLookup } from '../images/index.ts';
import type { Budget } from '../model/budget.ts';
import { AnalysisContext, type Input } from '../model/context.ts';
import type { Knowledge } from '../model/knowledge.ts';
import type { KubeObject } from '../model/object.ts';
import type { ObjectReader } from '../model/source.ts';
import type { Version } from '../model/version.ts';
import { programNamed } from '../programs/index.ts';
import { RULES } from '../rules/index.ts';
import type { Rule } from '../rules/rule.ts';
import type { Config } from './config.ts';
import { Evaluation, select, type Selection } from './evaluation.ts';
import type { Finding } from './finding.ts';
import { PlatformContext } from './platform-context.ts';

export interface EngineOptions {
  config: Config;
  argocdVersion?: Version | undefined;
  /** Replaces the registry of rules, for tests. */
  rules?: readonly Rule[];
}

/**
 * Selects the rules to run:
 * - `check`: all that need no running cluster.
 * - `overlay`: the same, for files that are laid over a cluster.
 * - `audit`: all.
 * - `admission`: those of `check` that report more than advice.
 * - `repair`: those that can repair.
 * - `refusal`: those of `admission`, to explain why Kubernetes is about to refuse a workload.
 *
 * The last two serve the mutating webhook, and see no Applications.
 */
export type Purpose = 'check' | 'overlay' | 'audit' | 'admission' | 'repair' | 'refusal';

const INPUTS: Partial<Record<Purpose, Input>> = { check: 'files', overlay: 'both' };

/** What only an admission review has. */
export interface ReviewOptions {
  /** The stored version of the target, whose exceptions still count. */
  previous?: KubeObject | undefined;
  budget?: Budget | undefined;
}

/** The rules, with the knowledge and the configuration that they run under. */
export class Engine {
  readonly rules: readonly Rule[];
  readonly config: Config;
  private readonly knowledge: Knowledge;
  private readonly selections: Record<Purpose, Selection>;

  constructor({ config, argocdVersion, rules = RULES }: EngineOptions) {
    this.rules = rules;
    this.config = config;
    this.knowledge = { program: programNamed, image: imageLookup(config.images, argocdVersion), argocdVersion };
    const offline = rules.filter((rule) => !rule.live);
    const shown = offline.filter((rule) => (config.rules.get(rule.id) ?? rule.severity) !== 'info');
    const among = (chosen: readonly Rule[]): Selection => select(chosen, config.rules, rules);
    const [check, admission] = [among(offline), among(shown)];
    const repair = among(rules.filter((rule) => rule.repairs));
    this.selections = { check, overlay: check, audit: among(rules), admission, refusal: admission, repair };
  }

  /** The same engine, with another release in place of the one that it was told to assume. */
  on(argocdVersion: Version | undefined): Engine {
    const isAssumed = argocdVersion !== undefined && this.knowledge.argocdVersion !== undefined;
    return isAssumed ? new Engine({ config: this.config, rules: this.rules, argocdVersion }) : this;
  }

  context(reader: ObjectReader, targets: readonly KubeObject[], budget?: Budget): AnalysisContext {
    return new AnalysisContext(reader, this.knowledge, targets, budget);
  }

  /** Pure and synchronous. With a slow source, call it inside `ObjectLoader.settle`. */
  evaluate(
    purpose: Purpose,
    targets: readonly KubeObject[],
    reader: ObjectReader,
    { previous, budget }: ReviewOptions = {},
  ): Evaluation {
    const context =
      purpose === 'repair' || purpose === 'refusal'
        ? new PlatformContext(reader, this.knowledge, targets, budget)
        : new AnalysisContext(reader, this.knowledge, targets, budget, INPUTS[purpose]);
    return new Evaluation(context, this.selections[purpose], previous);
  }
}

/** One cause gives one finding: a fault in a definition is reported once, however many sidecars and Pods share it. */
export function withoutRepeats(findings: readonly Finding[]): Finding[] {
  const seen = new Map<KubeObject, Set<string>>();
  return findings.filter(({ rule, at, message }) => {
    const keys = seen.get(at.object) ?? new Set<string>();
    const key = [rule, at.path.join(), at.inner?.join(), at.offset, message].join('\n');
    seen.set(at.object, keys);
    return !keys.has(key) && keys.add(key);
  });
}
