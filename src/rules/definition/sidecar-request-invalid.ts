import { childRef } from '../../model/object.ts';
import { refIn } from '../../model/plugin/plugin.ts';
import { SIDECAR_FIELD } from '../../model/plugin/shape.ts';
import { SIDECAR_PATH } from '../../model/plugin/sidecar-field.ts';
import { isGeneratedContainer } from '../../mutation/record.ts';
import { assumedUnless } from '../../text/evidence.ts';
import { quote } from '../../text/quote.ts';
import { PLUGIN_NOT_FOUND, UNFILLED_PLACEHOLDER } from '../error-patterns.ts';
import { requesting } from '../examples/sidecar-request.ts';
import type { Rule } from '../rule.ts';

export const sidecarRequestInvalid: Rule = {
  id: 'sidecar-request-invalid',
  severity: 'error',
  summary: 'spec.x-sidecar has a mistake, so cmp-guard builds no sidecar from it, and leaves an earlier one as it is.',
  symptom: "couldn't find cmp-server plugin with name; a change to the plugin has no effect",
  errors: { indirect: [...PLUGIN_NOT_FOUND, UNFILLED_PLACEHOLDER] },
  example: {
    failing: requesting({ env: { KUSTOMIZE_PLUGIN_HOME: '/tmp' } }),
    passing: requesting({ env: [{ name: 'KUSTOMIZE_PLUGIN_HOME', value: '/tmp' }] }),
  },
  *plugin(plugin, context) {
    const { spec, sidecar, definition } = plugin;
    const { sidecarField: field } = spec;
    if (!field || field.request) return;
    // Beside a hand-written sidecar the field does nothing.
    const isUnused = sidecar && !isGeneratedContainer(sidecar.workload.object, sidecar.container.name);
    const { fault, line, awaitsValue } = field;
    if (!fault) {
      yield {
        at: refIn(plugin, ...SIDECAR_PATH),
        evidence: isUnused ? 'advice' : 'risk',
        message: `spec.${SIDECAR_FIELD} of plugin ${quote(spec.name)} has no value, so it asks for no sidecar.`,
        fix: `Write ${SIDECAR_FIELD}: {}, or indent its fields under it.`,
      };
      return;
    }
    const { path = SIDECAR_PATH } = fault;
    // A report on files has the line beside it, and the API server's reply has no other place for it.
    const where = context.readsFiles ? '' : ` (line ${line} of key ${quote(definition.key)})`;
    yield {
      at: childRef(definition.ref, ...path),
      subject: path.join('.'),
      evidence: isUnused
        ? 'advice'
        : assumedUnless(!(awaitsValue && context.readsFiles), 'no tool fills this value in before it is applied'),
      message: `In plugin ${quote(spec.name)}, ${fault.message}${where}, so no sidecar is built from it.`,
      fix: fault.fix,
    };
  },
};
