import type { Fields } from '../../model/fields.ts';
import { SIDECAR_FIELD } from '../../model/plugin/shape.ts';
import type { Fixture } from './fixture.ts';

export const YTT = { name: 'ytt', url: 'https://example.com/ytt', sha256: 'ab'.repeat(32) };

/** An Argo CD with no sidecar, and a plugin that asks for one. */
export function requesting(request: Fields | null, more: Fixture = {}): Fixture {
  return { without: ['sidecar'], ...more, spec: { ...more.spec, [SIDECAR_FIELD]: request } };
}
