import { memoized } from '../model/lookup.ts';
import { type Derivation, type KubeObject, objectOf, type Origin, type Place } from '../model/object.ts';
import { Provenance } from '../model/provenance.ts';
import { Lines } from '../yaml/position.ts';
import { type Document, offsetOf, textDocument } from './document.ts';
import type { InputFile } from './input.ts';

/** An object, with the file or folder that it belongs to. That decides which of several namesakes is its neighbour. */
export interface Sited {
  object: KubeObject;
  site: string;
}

/** The documents of the input, so that any place can be traced to a file. */
export class Catalogue {
  readonly provenance = new Provenance();
  private readonly documents = new WeakMap<object, Document>();

  /** Returns the key under which origins name the document. */
  add(document: Document): object {
    const { value } = document.root;
    const key = typeof value === 'object' && value !== null ? value : document;
    this.documents.set(key, document);
    return key;
  }

  /** Notes a document whose parts go into other objects. */
  register(document: Document): void {
    this.provenance.register(document.root.value, this.add(document));
  }

  /** An object that is a document by itself. */
  written(object: KubeObject, document: Document, more?: Derivation): KubeObject {
    const key = this.add(document);
    return {
      ...object,
      derived: { origin: ({ path, inner, offset }) => ({ document: key, path, inner, offset }), ...more },
    };
  }

  /** An object that is put together from parts of registered documents. */
  assembled(object: KubeObject, more?: Derivation): KubeObject {
    return { ...object, derived: { ...more, origin: this.provenance.originsIn(object.body) } };
  }

  /** A ConfigMap that holds whole files. */
  configMapOfFiles(
    name: string,
    namespace: string,
    files: ReadonlyMap<string, InputFile>,
    more?: Derivation,
  ): KubeObject {
    const keys = new Map([...files].map(([key, file]) => [key, this.add(textDocument(file))]));
    const data = Object.fromEntries([...files].map(([key, file]) => [key, file.text]));
    const origin = ({ path, inner, offset }: Place): Origin | undefined => {
      const document = keys.get(String(path[1])) ?? [...keys.values()][0];
      return document && { document, path: [], inner, offset };
    };
    return { ...objectOf('ConfigMap', { metadata: { name }, data }, namespace), derived: { ...more, origin } };
  }

  trace(place: Place): { document: Document; origin: Origin } | undefined {
    const origin = place.object.derived?.origin?.(place);
    const document = origin && this.documents.get(origin.document);
    return origin && document && { document, origin };
  }

  position(place: Place): { file: InputFile; line: number; column: number } | undefined {
    const traced = this.trace(place) ?? this.trace({ object: place.object, path: [] });
    if (!traced) return undefined;
    const { file } = traced.document;
    return { file, ...linesOf(file).position(offsetOf(traced.document, traced.origin)) };
  }
}

export const linesOf = memoized((file: InputFile) => new Lines(file.text));
