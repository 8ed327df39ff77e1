import { entryOf } from '../../model/data.ts';
import { valueOf } from '../../model/lookup.ts';
import type { Container } from '../../model/pod/container.ts';
import { before } from '../../model/version.ts';
import { manifest } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';
import { containerLabel } from '../wording.ts';

const VARIABLE = 'ARGOCD_EXEC_TIMEOUT';
const DEADLINE_KEY = 'controller.repo.server.timeout.seconds';
const UNITS: Record<string, number> = { h: 3600, m: 60, s: 1 };
const FIVE_MINUTES = { env: { [VARIABLE]: '5m' } };
const DEADLINES = manifest('ConfigMap', 'argocd-cmd-params-cm', {
  data: { [DEADLINE_KEY]: '300', 'server.repo.server.timeout.seconds': '300' },
});

/** NaN for anything but a Go duration of whole hours, minutes and seconds. */
function seconds(duration: string): number {
  if (!/^(?:\d{1,9}[hms]){1,3}$/.test(duration)) return Number.NaN;
  return [...duration.matchAll(/(\d+)(\w)/g)].reduce(
    (sum, [, count, unit = '']) => sum + Number(count) * (UNITS[unit] ?? 0),
    0,
  );
}

function deadlineFor({ pod }: Container): number {
  const parameters = valueOf(pod.relatedObject('ConfigMap', 'argocd-cmd-params-cm'));
  return Number((parameters && entryOf(parameters, DEADLINE_KEY)?.text) || 60);
}

// Plugin commands use only the deadline of the request. Argo CD v3.5.1, cmpserver/plugin/plugin.go (runCommand).
export const execTimeoutIgnored: Rule = {
  id: 'exec-timeout-ignored',
  severity: 'info',
  summary: `${VARIABLE} does not give a plugin more time. The caller's deadline does.`,
  symptom: 'rpc error: code = DeadlineExceeded; signal: killed after 60 seconds',
  errors: { possible: [/DeadlineExceeded|failed signal: (?:killed|terminated)/] },
  versions: '2.3 and later.',
  example: { failing: FIVE_MINUTES, passing: { ...FIVE_MINUTES, objects: [DEADLINES] } },
  *workload({ sidecars, repoServer, version }) {
    if (sidecars.length === 0 || before(version, '2.3')) return;
    for (const { container } of [...sidecars, ...(repoServer ? [repoServer] : [])]) {
      const entry = valueOf(container.env.get(VARIABLE));
      if (!entry || entry.secret) continue;
      const deadline = deadlineFor(container);
      if (Number.isNaN(deadline) || seconds(entry.text) <= deadline) continue;
      yield {
        at: entry.ref,
        container,
        evidence: 'advice',
        message: `${VARIABLE} on ${containerLabel(container)} has no effect on plugin commands. They end at the caller's deadline, after ${deadline} seconds.`,
        fix: (names) =>
          `Raise ${DEADLINE_KEY} and server.repo.server.timeout.seconds in ${names.settings('argocd-cmd-params-cm')}.`,
      };
    }
  },
};
