import { assumptionsOf, describeFinding, type Diagnostic, type Finding, shownObject } from '../engine/finding.ts';
import type { Unread } from '../engine/object-loader.ts';
import { KINDS, type KubeObject } from '../model/object.ts';
import { keyOf, listNameOf } from '../mutation/addition.ts';
import type { Holding } from '../mutation/ownership.ts';
import type { Recorded } from '../mutation/record.ts';
import { counted, listed, printable, quote, shorten } from '../text/quote.ts';
import { toInlineYaml } from '../yaml/write.ts';
import type { AdmissionRequest, AdmissionResponse } from './review.ts';

// Past these the API server cuts or drops warnings.
const WARNING_LENGTH = 256;
const MOST_WARNINGS = 16;
const MOST_CAUSES = 20;

/** One warning, or several where the fix would otherwise be cut off. */
export function warningsFor(finding: Finding, preface: string = ''): string[] {
  const diagnostic = describeFinding(finding);
  const { rule, message, fix } = diagnostic;
  const [advice = ''] = fix.split('\n', 1);
  const statement = [preface + message, ...assumptionsOf(diagnostic)];
  const whole = [...statement, advice].join(' ');
  const tag = `cmp-guard [${rule}] `;
  const lines = tag.length + whole.length <= WARNING_LENGTH ? [whole] : [...statement, `Fix: ${advice}`];
  // A command that is cut short would do something else.
  const commands =
    finding.commands?.every((command) => tag.length + command.length <= WARNING_LENGTH) && finding.commands;
  return [...lines, ...(commands || [])].map((line) => tag + line);
}

export function warningForAddition(addition: Recorded, verb: string): string {
  const opening = `cmp-guard [${addition.rule}] ${verb} to ${listNameOf(addition)}`;
  const whole = `${opening}; adopt it in the source manifest: ${toInlineYaml(addition.item)}`;
  const brief = `${opening} ${quote(addition.item.name)}; "cmp-guard fix" writes it into the source manifest.`;
  return whole.length <= WARNING_LENGTH ? whole : brief;
}

export function warningForAdoption({ item, definition = '' }: Recorded): string {
  return `cmp-guard has handed sidecar ${quote(item.name)} over to you, as this write declares it. It no longer follows ${quote(definition)}, and stays when that is deleted.`;
}

export function warningForRemoval(addition: Recorded): string {
  if (addition.definition)
    return `cmp-guard removed sidecar ${quote(addition.item.name)}: ${quote(addition.definition)} no longer asks for it here, or needs a volume that this template lacks.`;
  return `cmp-guard removed its own ${toInlineYaml(addition.item.name)} from ${listNameOf(addition)}, as nothing shows that it is still needed there.`;
}

export function warningForLeftovers({ addition, leftovers = [] }: Holding): string {
  return `cmp-guard has left its own ${listed(leftovers)} in your ${quote(keyOf(addition).value)} in ${listNameOf(addition)}, until the template changes. "kubectl rollout restart" removes them.`;
}

export function warningForUnread(unread: readonly Unread[]): string {
  const reasons = [...new Set(unread.map(({ reason }) => reason))];
  return `cmp-guard did not check ${listed(unread.slice(0, 3).map(({ what }) => what))}${unread.length > 3 ? ` and ${unread.length - 3} more` : ''}: ${reasons.join('; ')}.`;
}

/** One line each, as the API server needs them. `last` is always kept. */
export function fitWarnings(warnings: readonly string[], last: readonly string[]): string[] {
  const distinct = [...new Set(warnings)];
  const room = Math.max(1, MOST_WARNINGS - last.length);
  const shown =
    distinct.length <= room
      ? distinct
      : [
          ...distinct.slice(0, room - 1),
          `cmp-guard has ${distinct.length - room + 1} more warnings; "cmp-guard check" lists them all.`,
        ];
  return [...shown, ...last].slice(0, MOST_WARNINGS).map((warning) => shorten(printable(warning), WARNING_LENGTH));
}

// kubectl prints Invalid most neatly. But on an update, `apply --force` takes it for an immutable field, and deletes
// the live object to create it again (kubectl's pkg/cmd/apply/patcher.go).
const DENIED_CREATE = { code: 422, reason: 'Invalid' };
const DENIED_UPDATE = { code: 403, reason: 'Forbidden' };

/** Clients print only the causes or only the message, so each is complete by itself. */
export function denialStatus(
  denials: readonly Diagnostic[],
  object: KubeObject,
  operation: AdmissionRequest['operation'],
): NonNullable<AdmissionResponse['status']> {
  const own = shownObject(object);
  const causes = denials.slice(0, MOST_CAUSES).map(({ rule, path, message, fix, object: holder }) => ({
    field: holder.kind === own.kind && holder.name === own.name ? path : `${holder.kind} ${holder.name}, ${path}`,
    message: `cmp-guard [${rule}] ${message}\n  Fix: ${fix.replaceAll('\n', '\n    ')}`,
  }));
  const list = causes.map(({ field, message }) => `\n* ${field}: ${message}`).join('');
  return {
    ...(operation === 'CREATE' ? DENIED_CREATE : DENIED_UPDATE),
    message: `${own.kind} "${own.name}" has ${counted(denials.length, 'fault')} that Argo CD would fail on:${list}`,
    details: { group: KINDS[object.kind], kind: own.kind, name: own.name, causes },
  };
}
