import { compareSync } from 'bcryptjs';
import { entryOf } from '../../model/data.ts';
import { dig, mapOf, textOf } from '../../model/fields.ts';
import { valueOf } from '../../model/lookup.ts';
import { type Fixture, manifest } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';
import { apiServer, apiServerOf } from './api-server.ts';

// At first start, replicas write within seconds. A person needs longer to log in and change the password.
const RACE_WINDOW_MS = 30_000;

// Accepts a bcrypt cost of at most 13, because a much higher cost takes minutes to compare.
const AFFORDABLE_HASH = /^\$2[aby]\$(?:0[4-9]|1[0-3])\$[./A-Za-z\d]{53}$/;

function secrets(password: string): Fixture {
  const initial = manifest('Secret', 'argocd-initial-admin-secret', { stringData: { password } });
  const stored = {
    'admin.password': '$2b$04$wTttvJsfHl1btJ512vEIb.zdA1jg5gom17LygBQDmBAFbxWl87e0G',
    'admin.passwordMtime': '2026-01-01T00:00:01Z',
  };
  const metadata = { ...mapOf(initial.metadata), creationTimestamp: '2026-01-01T00:00:00Z' };
  return {
    objects: [{ ...initial, metadata }, manifest('Secret', 'argocd-secret', { stringData: stored }), apiServer(2)],
  };
}

// Argo CD v3.5.1, util/settings/settings.go (InitializeSettings).
export const adminPasswordMismatch: Rule = {
  id: 'admin-password-mismatch',
  severity: 'warning',
  live: true,
  summary:
    'argocd-initial-admin-secret does not hold the password whose hash is stored: replicas raced at first start, or it was changed later.',
  symptom: 'Invalid username or password, with the password from argocd-initial-admin-secret',
  errors: { possible: [/Invalid username or password/] },
  example: { failing: secrets('loser'), passing: secrets('winner') },
  *object(object, context) {
    if (!apiServerOf(object, context)) return;
    const [initial, stored] = ['argocd-initial-admin-secret', 'argocd-secret'].map((name) =>
      valueOf(context.reader.get('Secret', object.namespace, name)),
    );
    const password = initial && entryOf(initial, 'password')?.text;
    const hash = stored && entryOf(stored, 'admin.password')?.text;
    if (!initial || !stored || !password || !hash || !AFFORDABLE_HASH.test(hash) || compareSync(password, hash)) return;
    const apart =
      Date.parse(entryOf(stored, 'admin.passwordMtime')?.text ?? '') -
      Date.parse(textOf(dig(initial.body, 'metadata', 'creationTimestamp')));
    const kubectl = `kubectl -n ${object.namespace}`;
    const changed = apart > RACE_WINDOW_MS;
    const cause = changed
      ? 'The password was changed later, so this is expected.'
      : Math.abs(apart) <= RACE_WINDOW_MS
        ? 'Both were written at first start, so replicas raced and nobody knows the password.'
        : 'It is not known when the hash was written.';
    yield {
      at: { object: initial, path: ['data', 'password'] },
      evidence: changed ? 'advice' : 'risk',
      message: `argocd-initial-admin-secret does not match the admin password hash in argocd-secret. ${cause}`,
      fix: changed
        ? 'Delete argocd-initial-admin-secret. If the password is lost, reset it:'
        : 'Reset it with one replica running:',
      snippet: [
        `${kubectl} scale ${object.kind.toLowerCase()} ${object.name} --replicas=0`,
        `${kubectl} patch secret argocd-secret -p '{"data": {"admin.password": null, "admin.passwordMtime": null}}'`,
        `${kubectl} scale ${object.kind.toLowerCase()} ${object.name} --replicas=1`,
        '# Once it is ready, read argocd-initial-admin-secret and scale back up.\n',
      ].join('\n'),
    };
  },
};
