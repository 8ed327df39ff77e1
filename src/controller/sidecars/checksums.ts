import { dig, listOf, textOf } from '../../model/fields.ts';
import { containersOf, type KubeObject } from '../../model/object.ts';
import { CHECKSUM_VARIABLE } from '../../mutation/sidecars/checksum.ts';

/** The checksums of a workload's or a Pod's sidecars, by container. */
export function checksumsOf(object: KubeObject): Map<string, string> {
  return new Map(
    containersOf(object).flatMap((container) => {
      const variable = listOf(dig(container, 'env')).find((item) => dig(item, 'name') === CHECKSUM_VARIABLE);
      return variable ? [[textOf(dig(container, 'name')), textOf(dig(variable, 'value'))] as const] : [];
    }),
  );
}
