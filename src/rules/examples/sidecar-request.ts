import type { Fields } from '../../model/fields.ts';
import { SIDECAR_FIELD } from '../../model/plugin/shape.ts';
import type { Fixture } from './fixture.ts';

/** An Argo CD with no sidecar, and a plugin that asks for one. */
export function requesting(request: Fields | null, more: Fixture = {}): Fixture {
  return { without: ['sidecar'], ...more, spec: { ...more.spec, [SIDECAR_FIELD]: request } };
}
