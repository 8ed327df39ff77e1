import type { Source } from '../model/argocd/application.ts';
import type { Installation } from '../model/argocd/installation.ts';
import type { Sidecar } from '../model/argocd/sidecar.ts';
import type { Workload } from '../model/argocd/workload.ts';
import type { Change } from '../model/change.ts';
import type { AnalysisContext } from '../model/context.ts';
import type { Message } from '../model/field-names.ts';
import type { FieldRef, KubeObject } from '../model/object.ts';
import type { Definition } from '../model/plugin/definition.ts';
import type { Plugin } from '../model/plugin/plugin.ts';
import type { Container } from '../model/pod/container.ts';
import type { VolumeMount } from '../model/pod/items.ts';
import type { Call, Run } from '../model/run/call.ts';
import type { Repair } from '../mutation/addition.ts';
import type { Evidence } from '../text/evidence.ts';
import type { Fixture } from './examples/fixture.ts';

export type Severity = 'error' | 'warning' | 'info';

/** What a rule says about one fault. */
export interface Report {
  at: FieldRef;
  message: Message;
  fix: Message;
  /**
   * The evidence that the configuration fails. A `risk` may or may not fail, and `advice` is about something that
   * works. The engine adds the assumptions of the hook's subject, and derives the severity from the result.
   */
  evidence: Evidence | 'risk' | 'advice';
  /** Distinguishes this fault from others of the same rule and container. Must not depend on unrelated text. */
  subject?: string;
  /** Names the one thing to change, where reports about several containers or Applications may share it. */
  cause?: string | undefined;
  /** Defaults to the container that is being checked. */
  container?: Container;
  /** YAML that goes with the fix. */
  snippet?: string;
  /** The snippet as shell commands, because an admission warning has no room for YAML. */
  commands?: readonly string[] | undefined;
  /** Applied only when the evidence allows it, or when it is `requested`. */
  repair?: Repair | undefined;
  /** An annotation asks for the repair. */
  requested?: boolean;
}

/** The argument of each hook. A hook is called once for each subject of its type. */
export interface Subjects {
  /** Any object that is being checked. */
  object: KubeObject;
  /** A repo-server, or another workload that runs the plugin server. */
  workload: Workload;
  sidecar: Sidecar;
  /** A plugin.yaml, with the sidecar that reads it if that sidecar is known. */
  definition: { definition: Definition; sidecar: Sidecar | undefined };
  /** A plugin.yaml that loads. */
  plugin: Plugin;
  /** The command of an init container, a sidecar or the repo-server, or one of a plugin's four commands. */
  run: Run;
  /** A program that a run starts. */
  call: Call;
  /** A source of an Application, with the Argo CD installation and the plugin that render it, if they are known. */
  source: { source: Source; installation: Installation | undefined; plugin: Plugin | undefined };
  /** An update or a deletion, or files that are laid over a cluster. The context is the one after it. */
  change: Change;
}

export type Hook = keyof Subjects;

export type Hooks = { [H in Hook]?: (subject: Subjects[H], context: AnalysisContext) => Iterable<Report> };

/** `name` stands in for that group, where the text means a name and does not spell it. */
export type ErrorPattern = RegExp | { pattern: RegExp; name: string };

/**
 * The run-time texts by which `why` knows a fault, beyond the quotes of `symptom`. They run on RE2, without regard to
 * case, against one line. A finding bears an error out only if it mentions what the group `name` matched. For the group
 * `written`, the field or container that it points to may do that too. Put other variable text into a plain group.
 */
export interface ErrorPatterns {
  /** Texts that most often mean this fault. */
  usual?: readonly ErrorPattern[];
  /** Texts that this fault shares with likelier ones. */
  possible?: readonly ErrorPattern[];
  /** Texts that point to this fault only when there is a finding. */
  indirect?: readonly ErrorPattern[];
  /** What to do when there is only the text. */
  fix?: string;
}

/** What `explain` and the rule reference say about a rule. */
export interface RuleDescription {
  /** Public: short, kebab-case, and naming the fault. */
  id: string;
  /** The highest severity that the rule reports. */
  severity: Severity;
  summary: string;
  /** What people see at run time, and search for. */
  symptom: string;
  errors?: ErrorPatterns;
  /** The Argo CD versions that it applies to, if not all. */
  versions?: string;
  /** What its repair adds, if it has one. */
  repairs?: string;
  /** The rule needs data from a running cluster, so only `audit` reports it. Its `change` hook is not limited by this. */
  live?: boolean;
  example: { failing: Fixture; passing: Fixture };
}

export interface Rule extends RuleDescription, Hooks {
  /** Limits the `run` hook to these phases. */
  phases?: readonly Run['phase'][];
  /** Limits the `call` hook to the programs of these names. */
  programs?: readonly string[];
  /**
   * Whether it is proved that the sidecar works without a mount that this rule added earlier.
   * Called only when the absence of a finding proves nothing, for example after a failed lookup.
   */
  dispensable?: (sidecar: Sidecar, mount: VolumeMount) => boolean;
}
