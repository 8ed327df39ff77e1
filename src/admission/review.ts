import type { User } from '../model/source.ts';

/** The part of an admission.k8s.io/v1 request that cmp-guard reads. */
export interface AdmissionRequest {
  uid: string;
  kind: { group?: string; version?: string; kind: string };
  operation: 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';
  subResource?: string;
  namespace?: string;
  name?: string;
  dryRun?: boolean | null;
  userInfo?: User;
  object?: unknown;
  oldObject?: unknown;
}

export interface AdmissionResponse {
  uid: string;
  allowed: boolean;
  status?: {
    code: number;
    reason: string;
    message: string;
    details: { group?: string; kind: string; name: string; causes: { field: string; message: string }[] };
  };
  warnings?: string[];
  auditAnnotations?: Record<string, string>;
  patchType?: 'JSONPatch';
  patch?: string;
}

export type WebhookType = 'validate' | 'mutate';

/** A response, with what the logs and metrics say about it. Rule ids come from the registry, never from the request. */
export interface Decision {
  response: AdmissionResponse;
  result: 'allowed' | 'warned' | 'denied' | 'patched' | 'skipped';
  object: { kind: string; namespace: string; name: string };
  findings: { rule: string; severity: 'error' | 'warning' | 'info' }[];
  /** One rule id for each repair made. */
  repairs: string[];
  /** The rules whose findings a `cmp-guard/ignore` annotation suppressed. */
  ignored: string[];
  /** The rules that threw and were skipped. */
  crashes: { rule: string; error: string }[];
}

/** Never rejects, and settles within `budgetMs`. */
export type Reviewer = (webhook: WebhookType, request: AdmissionRequest, budgetMs: number) => Promise<Decision>;

export interface ReviewerSettings {
  mode: 'enforce' | 'warn';
  /** Make new repairs. Recorded ones are reconciled either way. */
  mutate: boolean;
  /** Let a repair mount a service account token. */
  mutateToken: boolean;
  /** Build the sidecars that definitions ask for, and keep checksums up to date. */
  sidecars: boolean;
}
