import type { Budget } from '../model/budget.ts';
import { AnalysisContext } from '../model/context.ts';
import type { Knowledge } from '../model/knowledge.ts';
import { present } from '../model/lookup.ts';
import type { KubeObject } from '../model/object.ts';
import type { ObjectReader } from '../model/source.ts';

function withoutApplications(reader: ObjectReader): ObjectReader {
  return {
    get: (kind, namespace, name) => reader.get(kind, namespace, name),
    list: (kind, ...rest) => (kind.startsWith('Application') ? present([]) : reader.list(kind, ...rest)),
    can: (question) => reader.can(question),
    image: reader.image,
  };
}

/** Hides all Applications, so that a tenant who writes one cannot change the repairs of the repo-server. */
export class PlatformContext extends AnalysisContext {
  constructor(reader: ObjectReader, knowledge: Knowledge, targets: readonly KubeObject[], budget?: Budget) {
    super(withoutApplications(reader), knowledge, targets, budget);
  }

  override tenantsOf(): readonly string[] {
    return [];
  }
}
