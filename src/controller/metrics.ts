import { Counter, Gauge, type Registry } from 'prom-client';

const TASKS = ['lease', 'watch', 'sidecars', 'refresh', 'audit', 'events'] as const;

export type TaskName = (typeof TASKS)[number];

/** Every label value comes from cmp-guard's own code. */
export class ControllerMetrics {
  readonly leader: Gauge;
  readonly findings: Gauge<'rule' | 'severity'>;
  readonly audits: Counter;
  readonly failures: Counter<'task'>;
  readonly sidecarChanges: Counter<'action'>;
  readonly refreshes: Counter;

  constructor(registry: Registry) {
    const about = (name: string, help: string): { name: string; help: string; registers: Registry[] } => ({
      name: `cmp_guard_${name}`,
      help,
      registers: [registry],
    });
    this.leader = new Gauge(about('controller_leader', '1 while this replica runs the controller.'));
    this.findings = new Gauge({
      ...about('audit_findings', 'Findings of the latest audit. Only the leader reports them.'),
      labelNames: ['rule', 'severity'],
    });
    this.audits = new Counter(about('audits_total', 'Audits that ran to their end.'));
    this.failures = new Counter({
      ...about('controller_failures_total', "Failures of the controller's tasks."),
      labelNames: ['task'],
    });
    this.sidecarChanges = new Counter({
      ...about('sidecar_changes_total', 'Sidecars that the controller added, updated or removed.'),
      labelNames: ['action'],
    });
    this.refreshes = new Counter(about('hard_refreshes_total', 'Hard refreshes of Applications that were asked for.'));
    // Prometheus misses the first increase of a series that did not start at zero.
    for (const task of TASKS) this.failures.inc({ task }, 0);
    for (const action of ['added', 'updated', 'removed']) this.sidecarChanges.inc({ action }, 0);
  }
}
