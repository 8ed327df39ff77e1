import { LIMITS } from '../../text/limits.ts';
import { boundedList, type Budget } from '../budget.ts';
import { isMap, listOf } from '../fields.ts';
import type { KubeObject } from '../object.ts';
import type { ObjectReader } from '../source.ts';
import { Container } from './container.ts';
import { type ImageLookup, PodTemplate } from './template.ts';

/** A pod spec with its containers. */
export class Pod extends PodTemplate {
  /** Init containers come first. */
  readonly containers: readonly Container[];

  constructor(object: KubeObject, reader: ObjectReader, images: ImageLookup, budget: Budget) {
    super(object, reader, budget);
    const containers: Container[] = [];
    for (const list of ['initContainers', 'containers'] as const) {
      for (const [index, fields] of boundedList(listOf(this.spec[list]), list, LIMITS.containers).entries()) {
        if (isMap(fields)) containers.push(new Container(this, containers, list, index, fields, images));
      }
    }
    this.containers = containers;
  }
}
