import type { Workload } from '../model/argocd/workload.ts';
import type { Change } from '../model/change.ts';
import { type AnalysisContext, mayRunArgocd, withinLimits } from '../model/context.ts';
import { printMessage } from '../model/field-names.ts';
import {
  basisOf,
  fieldNamesOf,
  isApplication,
  isSameRef,
  isSettings,
  isWorkload,
  type KubeObject,
} from '../model/object.ts';
import { identityOf } from '../model/object-set.ts';
import type { Definition } from '../model/plugin/definition.ts';
import type { Plugin } from '../model/plugin/plugin.ts';
import type { Container } from '../model/pod/container.ts';
import { isInImage } from '../model/pod/image-file.ts';
import type { Run } from '../model/run/call.ts';
import { isGeneratedContainer } from '../mutation/record.ts';
import { isSpare } from '../rules/applications/usage.ts';
import type { Hook, Hooks, Report, Rule, RuleDescription, Subjects } from '../rules/rule.ts';
import { type Evidence, PROVED } from '../text/evidence.ts';
import { LimitError, LIMITS } from '../text/limits.ts';
import { messageOf } from '../text/quote.ts';
import type { Config } from './config.ts';
import { ignores, refusesRepairs } from './exceptions.ts';
import { type Finding, isError } from './finding.ts';
import { CHANGE_THE_DEFINITION, requestBehind } from './generated.ts';
import { PREMISES, verdictOn } from './severity.ts';
import { TOO_LARGE } from './too-large.ts';

export interface Crash {
  rule: string;
  error: string;
}

interface Check<H extends Hook> {
  rule: Rule;
  check: NonNullable<Hooks[H]>;
  /** The phases or programs that it is limited to. */
  only: readonly string[] | undefined;
}

export interface Selection {
  /** The rules that have each hook. */
  byHook: { [H in Hook]: readonly Check<H>[] };
  overrides: Config['rules'];
}

/** A change is judged by all rules that have the hook. */
export function select(rules: readonly Rule[], overrides: Config['rules'], all: readonly Rule[]): Selection {
  const having = <H extends Hook>(hook: H): Check<H>[] =>
    (hook === 'change' ? all : rules).flatMap((rule) => {
      const hooks: Hooks = rule;
      const check = hooks[hook];
      const only = hook === 'run' ? rule.phases : hook === 'call' ? rule.programs : undefined;
      return check && overrides.get(rule.id) !== 'off' ? [{ rule, check, only }] : [];
    });
  return {
    overrides,
    byHook: {
      object: having('object'),
      workload: having('workload'),
      sidecar: having('sidecar'),
      definition: having('definition'),
      plugin: having('plugin'),
      run: having('run'),
      call: having('call'),
      source: having('source'),
      change: having('change'),
    },
  };
}

function keyOfDefinition({ ref, key }: Definition): string {
  return `${identityOf(ref.object)}/${key}`;
}

/** Such a command has no line in the manifests, so its findings point to the `image` field. */
const IN_IMAGE_SCRIPT = ' That command is in a file of the image.';

const NAMED_ELSEWHERE = 'an Application outside the input names this plugin';

/** The object, container and definition that a rule is running on. */
interface RuleContext {
  target: KubeObject;
  container?: Container | undefined;
  /** Tells apart the definitions of one ConfigMap. */
  key?: string;
  /** The evidence of the enclosing subjects, such as the plugin that a command belongs to. */
  premise?: Evidence;
  /** Set for the rules that judge a plugin and its commands. */
  plugin?: Plugin;
  stage?: number;
}

/** The order in which faults strike: the apply, the Pod's start, the plugin server's, a render, one Application. */
const STAGES: Record<Hook, number> = {
  object: 0,
  workload: 1,
  sidecar: 3,
  definition: 3,
  plugin: 4,
  run: 4,
  call: 4,
  source: 5,
  change: 5,
};
const CONTAINER_START = 2;

/** One pass of the rules over the targets. Exceptions and severity overrides are applied here, and only here. */
export class Evaluation {
  readonly findings: Finding[] = [];
  /** The findings that say that an object reached a limit, and so was not checked. */
  readonly unchecked: Finding[] = [];
  readonly ignored = new Set<string>();
  readonly crashes: Crash[] = [];
  /** How many objects had something for a rule to look at. */
  judged = 0;
  private reachedLimit = false;
  private readonly seen = new Set<string>();
  /** The definitions that were judged in a sidecar, and whether it is proved that the sidecar reads them. */
  private readonly served = new Map<string, boolean>();

  constructor(
    readonly context: AnalysisContext,
    private readonly selection: Selection,
    /** The stored version of the target, whose exceptions still count. */
    private readonly previous?: KubeObject,
  ) {
    for (const target of context.targets) if (isWorkload(target)) this.judge(target);
    for (const target of context.targets) if (!isWorkload(target)) this.judge(target);
  }

  /** Whether every rule ran to its end on every target. */
  get complete(): boolean {
    return this.crashes.length === 0 && !this.reachedLimit;
  }

  /** The findings about the change that led to this state. They are not added to `findings`. */
  judgeChange(change: Change, target: KubeObject): Finding[] {
    this.seen.clear();
    const count = this.findings.length;
    withinLimits(() => this.ask('change', change, { target }));
    return this.findings.splice(count);
  }

  private judge(target: KubeObject): void {
    // Repeats are dropped within one target. The caller merges findings in an object that several targets use.
    this.seen.clear();
    const count = this.findings.length;
    try {
      this.ask('object', target, { target });
      if (isWorkload(target) && mayRunArgocd(target)) this.judgeWorkload(this.context.workload(target));
      else if (target.kind === 'ConfigMap') this.judgeDefinitions(target);
      else if (isApplication(target)) this.judgeSources(target);
    } catch (error) {
      if (error instanceof LimitError) this.giveUpOn(target, count, error);
      else this.crashes.push({ rule: 'model', error: messageOf(error) });
    }
  }

  /** Replaces the findings since `start`, which may rest on a partial analysis, by one that names the limit. */
  private giveUpOn(target: KubeObject, start: number, error: LimitError): void {
    this.reachedLimit = true;
    this.findings.length = start;
    this.seen.clear();
    const report: Report = {
      at: { object: target, path: ['metadata', 'name'] },
      evidence: 'risk',
      message: `${target.kind} ${target.name} was not checked: ${error.message}.`,
      fix: 'Check it by hand, or make it smaller.',
    };
    this.add(TOO_LARGE, report, { target });
    this.unchecked.push(...this.findings.slice(start));
  }

  private judgeWorkload(workload: Workload): void {
    if (workload.object.kind !== 'Pod' && (workload.hostsPlugins || workload.components.length > 0)) this.judged++;
    if (!workload.hostsPlugins) return;
    const target = workload.object;
    this.ask('workload', workload, { target });
    for (const run of workload.starts) {
      const { container } = run;
      const sidecar = workload.sidecars.find((each) => each.container === container);
      const where = { target, container };
      if (container.isInit || sidecar || container === workload.repoServer?.container)
        this.judgeRun(run, { ...where, stage: CONTAINER_START });
      if (!sidecar) continue;
      this.ask('sidecar', sidecar, where);
      const { definition, plugin } = sidecar;
      if (!definition) continue;
      const isProved = basisOf(target).and(PREMISES.definition({ definition, sidecar })).proved;
      this.served.set(keyOfDefinition(definition), isProved || this.served.get(keyOfDefinition(definition)) === true);
      this.ask('definition', { definition, sidecar }, where);
      if (plugin) this.judgePlugin(plugin, where);
    }
  }

  private judgeDefinitions(target: KubeObject): void {
    const definitions = this.context.definitionsIn(target);
    if (definitions.length > 0 || isSettings(target)) this.judged++;
    this.judgeAlone(
      target,
      definitions.filter((definition) => !this.served.has(keyOfDefinition(definition))),
    );
    // A fault that a definition would have in every sidecar is an error, even if its own sidecar is only assumed.
    const count = this.findings.length;
    this.judgeAlone(
      target,
      definitions.filter((definition) => this.served.get(keyOfDefinition(definition)) === false),
    );
    for (const error of this.findings.splice(count).filter(isError)) {
      const twin = this.findings.findIndex(({ rule, at }) => rule === error.rule && isSameRef(at, error.at));
      this.findings.splice(twin < 0 ? this.findings.length : twin, 1, error);
    }
  }

  private judgeAlone(target: KubeObject, definitions: readonly Definition[]): void {
    for (const definition of definitions)
      this.ask('definition', { definition, sidecar: undefined }, { target, key: definition.key });
    for (const plugin of this.context.unhostedPlugins(definitions))
      this.judgePlugin(plugin, { target, key: plugin.definition.key });
  }

  private judgeSources(target: KubeObject): void {
    this.judged++;
    for (const source of this.context.sourcesOf(target)) {
      const installation = source.plugin && this.context.installationServing(target);
      this.ask('source', { source, installation, plugin: installation?.pluginFor(source) }, { target });
    }
  }

  private judgePlugin(plugin: Plugin, where: RuleContext): void {
    this.ask('plugin', plugin, { ...where, plugin });
    for (const run of plugin.runs) this.judgeRun(run, { ...where, plugin, premise: PREMISES.plugin(plugin) });
  }

  private judgeRun(run: Run, where: RuleContext): void {
    this.ask('run', run, where, run.phase);
    for (const call of run.calls) this.ask('call', call, where, call.name);
  }

  private ask<H extends Hook>(hook: H, subject: Subjects[H], where: RuleContext, name: string = ''): void {
    this.context.sharedBudget?.spend('subject');
    for (const { rule, check, only } of this.selection.byHook[hook]) {
      if (only && !only.includes(name)) continue;
      try {
        for (const report of check(subject, this.context)) {
          this.context.sharedBudget?.spend('report');
          this.add(rule, report, {
            stage: STAGES[hook],
            ...where,
            premise: PREMISES[hook](subject, rule).and(where.premise ?? PROVED),
          });
          if (this.seen.size > LIMITS.findings) throw new LimitError('the number of findings', LIMITS.findings);
        }
      } catch (error) {
        if (error instanceof LimitError) throw error;
        if (!this.crashes.some((crash) => crash.rule === rule.id))
          this.crashes.push({ rule: rule.id, error: messageOf(error) });
      }
    }
  }

  private add(rule: RuleDescription, report: Report, where: RuleContext): void {
    const { target, key, plugin, premise = PROVED, stage = 0 } = where;
    const { snippet, commands, requested = false } = report;
    const request = requestBehind(report.at, this.context.reader);
    const at = request ?? report.at;
    const container = (report.container ?? where.container)?.name ?? '';
    const subject = key === undefined ? (report.subject ?? '') : `${key} ${report.subject ?? ''}`;
    const spare = plugin && isSpare(plugin, this.context) ? NAMED_ELSEWHERE : undefined;
    const { severity: reported, assumes, allowsRepair } = verdictOn(rule, report, premise, target, spare);
    const override = this.selection.overrides.get(rule.id);
    const severity = override === undefined || override === 'off' ? reported : override;
    const identity = [rule.id, container, subject, severity, isApplication(target) ? at.path.join() : ''].join('\n');
    if (this.seen.has(identity)) return;
    this.seen.add(identity);
    if ([target, at.object, this.previous].some((object) => object && ignores(object, rule.id, container))) {
      this.ignored.add(rule.id);
      return;
    }
    const isLowered = override === 'warning' || override === 'info';
    const applies = (requested || (allowsRepair && !isLowered)) && !refusesRepairs(target);
    const repair = applies ? report.repair : undefined;
    const isInGenerated = request !== undefined || isGeneratedContainer(target, container);
    this.findings.push({
      rule: rule.id,
      severity,
      target,
      at,
      container,
      isInGenerated,
      subject,
      cause: report.cause,
      stage,
      isRisk: report.evidence === 'risk',
      message:
        printMessage(report.message, fieldNamesOf(target)) +
        (isInImage(at) && at.offset !== undefined ? IN_IMAGE_SCRIPT : ''),
      assumes,
      fix: printMessage(report.fix, fieldNamesOf(target)) + (request ? CHANGE_THE_DEFINITION : ''),
      snippet,
      commands,
      repair,
      requested: requested && !allowsRepair,
    });
  }
}
