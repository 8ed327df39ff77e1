// Ranks the causes of one error.

import { CATALOG } from '../engine/catalog.ts';
import type { Diagnostic } from '../engine/finding.ts';
import { PLUGIN_NOT_FOUND } from '../rules/error-patterns.ts';
import type { RuleDescription } from '../rules/rule.ts';
import { listed, printable, quote } from '../text/quote.ts';
import type { Failure } from './failure.ts';
import { bearsOut } from './fit.ts';
import { RUNTIME_CAUSES } from './runtime-causes.ts';
import { byStrength, declaredPatterns, type Sign, signsIn, signsOf } from './signs.ts';
import type { Findings, Owner, Suspect } from './suspect.ts';

/** Its texts are masked, and hold no control character but the line breaks of `fix`. */
export interface Cause {
  /** Null for a cause that no rule covers. */
  rule: string | null;
  /** A finding bears it out. */
  confirmed: boolean;
  owner: Owner;
  message: string;
  fix: string;
  /** Where its finding is. */
  at?: Pick<Diagnostic, 'object' | 'container' | 'path' | 'file' | 'line' | 'column'>;
  assumes?: string[];
}

type Ranked = [sign: Sign, cause: Cause];

const MOST_GUESSES = 5;

export function causeOfFinding({ diagnostic, owner, plugin, served }: Suspect, confirmed: boolean): Cause {
  const { rule, message, fix, assumes, object, container, path, file, line, column } = diagnostic;
  // After a rename, the name that is served now is half of the answer.
  const isUnserved = owner === 'application' && plugin && !served.some(({ name }) => name === plugin.name);
  const names = served.map(({ name }) => quote(name));
  const isTold = names.length === 0 || names.some((name) => message.includes(name));
  return {
    rule,
    confirmed,
    owner,
    message: isUnserved && !isTold ? printable(`${message} The sidecars serve ${listed(names)}.`) : message,
    fix,
    at: { object, path, ...(container && { container }), ...(file !== undefined && { file, line, column }) },
    ...(assumes && { assumes }),
  };
}

function guessOf(rule: RuleDescription): Cause {
  return {
    rule: rule.id,
    confirmed: false,
    owner: 'source' in rule && !('plugin' in rule) ? 'application' : 'platform',
    message: rule.summary,
    fix: rule.errors?.fix ?? `"cmp-guard explain ${rule.id}" shows the fault beside a working form.`,
  };
}

function runtimeCauses({ text }: Failure): Ranked[] {
  return RUNTIME_CAUSES.flatMap(({ owner, message, fix, ...patterns }): Ranked[] => {
    const [sign] = signsIn(text, declaredPatterns(patterns));
    return sign ? [[sign, { rule: null, confirmed: false, owner, message, fix }]] : [];
  });
}

/** A plugin that is named must match too. Argo CD v3.5.1, util/app/discovery/discovery.go (cmpSupports). */
function unmatchedDiscovery({ text, plugin }: Failure, discoverable: readonly string[]): Ranked[] {
  const [sign] = signsIn(text, declaredPatterns({ usual: PLUGIN_NOT_FOUND }));
  const asked = [...new Set(discoverable)].filter((name) => name === (plugin ?? name));
  if (!sign || asked.length === 0) return [];
  const message = printable(
    `The directory of the source may not match the discover rule of ${listed(asked.map(quote), 'or')}.`,
  );
  const fix =
    'Correct the path, or add the file that the rule looks for. A plugin with no discover rule renders any source that names it.';
  return [[sign, { rule: null, confirmed: false, owner: 'application', message, fix }]];
}

/** Among equal signs, a rule that has some finding comes first, and then what an Application can get wrong. */
function inOrder(ranked: readonly Ranked[], reported: ReadonlySet<string | null> = new Set()): Cause[] {
  const rankOf = ({ rule, owner }: Cause): number => (reported.has(rule) ? 0 : 2) + Number(owner !== 'application');
  return ranked.toSorted(([a, x], [b, y]) => byStrength(a, b) || rankOf(x) - rankOf(y)).map(([, cause]) => cause);
}

/** Empty when the text is of no known kind. */
export function causesOf(failure: Failure, { suspects, discoverable }: Findings): Cause[] {
  const signs = new Map(CATALOG.map((rule) => [rule.id, signsOf(rule, failure)]));
  const confirmed = suspects.flatMap((suspect): Ranked[] => {
    const all = signs.get(suspect.diagnostic.rule) ?? [];
    // Where a sign names what failed, one that names nothing must not confirm a finding about something else.
    const naming = all.filter(({ name, written }) => (name ?? written) !== undefined);
    const sign = (naming.length > 0 ? naming : all).find((each) => bearsOut(suspect, each, failure));
    return sign ? [[sign, causeOfFinding(suspect, true)]] : [];
  });
  const runtime = runtimeCauses(failure);
  const guesses = CATALOG.flatMap((rule): Ranked[] => {
    const sign = signs.get(rule.id)?.[0];
    return sign && sign.strength !== 'indirect' && sign.strength !== 'vague' ? [[sign, guessOf(rule)]] : [];
  });
  // A text that has a meaning of its own is not explained by a finding that would fit any failure.
  const isExplained = [...runtime, ...guesses].some(([{ strength }]) => strength !== 'quoted');
  const fitting = confirmed.filter(
    ([{ strength }]) => strength !== 'vague' || !isExplained || failure.names.length > 0,
  );
  if (fitting.length > 0)
    return [...inOrder(fitting), ...inOrder(runtime.filter(([{ strength }]) => strength === 'usual'))];
  const reported = new Set(suspects.map(({ diagnostic }) => diagnostic.rule));
  return inOrder([...unmatchedDiscovery(failure, discoverable), ...runtime, ...guesses], reported).slice(
    0,
    MOST_GUESSES,
  );
}
