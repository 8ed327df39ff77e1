import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Decision, WebhookType } from '../admission/review.ts';

const WEBHOOK_TYPES: WebhookType[] = ['validate', 'mutate'];
const RESULTS: Decision['result'][] = ['allowed', 'warned', 'denied', 'patched', 'skipped'];

/** Every label value comes from cmp-guard's own code, so no request can add a series of its choosing. */
export class Metrics {
  readonly registry = new Registry();

  readonly #reviews = this.#counter('reviews', 'Reviews answered. One write may be reviewed twice.', 'door', 'result');
  readonly #findings = this.#counter('findings', 'Findings in reviews.', 'rule', 'severity');
  readonly #repairs = this.#counter('repairs', 'Repairs made.', 'rule');
  readonly #ignored = this.#counter('ignored', 'Findings suppressed by a cmp-guard/ignore annotation.', 'rule');
  readonly #crashes = this.#counter('rule_crashes', 'Rules that threw and were skipped.', 'rule');
  readonly lookupFailures = this.#counter('lookup_failures', 'Reads of the API server that failed.', 'kind');
  readonly imageFailures = this.#counter('image_failures', 'Images that could not be looked up or read.');
  readonly refusals = this.#counter('refused_requests', 'Requests answered with an HTTP error.', 'code');
  readonly waiting = this.#counter('wait_seconds', 'Time that large reviews waited for room before they were read.');
  readonly certificateFailures = this.#counter('certificate_check_failures', 'Certificate checks that failed.');

  readonly certificateExpiry = new Gauge({
    name: 'cmp_guard_certificate_expiry_timestamp_seconds',
    help: 'When the certificate in service expires; 0 while there is none.',
    registers: [this.registry],
  });

  readonly #duration = new Histogram({
    name: 'cmp_guard_review_duration_seconds',
    help: 'Time from a complete request to its decision.',
    labelNames: ['door'],
    buckets: [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10],
    registers: [this.registry],
  });

  constructor() {
    // Prometheus misses the first increase of a series that did not start at zero.
    for (const door of WEBHOOK_TYPES) for (const result of RESULTS) this.#reviews.inc({ door, result }, 0);
  }

  countDecision(door: WebhookType, { result, findings, repairs, ignored, crashes }: Decision, ms: number): void {
    this.#reviews.inc({ door, result });
    this.#duration.observe({ door }, ms / 1000);
    for (const { rule, severity } of findings) this.#findings.inc({ rule, severity });
    for (const rule of repairs) this.#repairs.inc({ rule });
    for (const rule of ignored) this.#ignored.inc({ rule });
    for (const { rule } of crashes) this.#crashes.inc({ rule });
  }

  #counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `cmp_guard_${name}_total`, help, labelNames, registers: [this.registry] });
  }
}
