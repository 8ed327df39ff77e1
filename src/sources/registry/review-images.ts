import { LRUCache } from 'lru-cache';
import type { ImageContents, ResolvedImage } from '../../images/contents.ts';
import { type Lookup, UNKNOWN_LOOKUP } from '../../model/lookup.ts';
import type { ImageNeed, ImageSource } from '../../model/source.ts';
import { ImageReadError } from './error.ts';
import type { ImageReader } from './reader.ts';
import { type ImageSteps, lookUpImage } from './source.ts';

const RECENT_TAG_MS = 60_000;
/** An image that is past a limit would otherwise be downloaded again for each review. */
const FAILED_READ_MS = 5 * 60_000;
const MOST_REMEMBERED = 1000;
const MOST_READS = 32;

const NO_ANSWER: Lookup<never> = { state: 'unknown', reason: 'its registry did not answer in time' };
const STILL_READING: Lookup<never> = { state: 'unknown', reason: 'it is still being read; a later write is checked' };

export interface ImageEvents {
  /** Is called once for a digest and architecture, and not for each review that uses them. */
  read(resolved: ResolvedImage, architecture: string): void;
  failed(reference: string, cause: string): void;
}

export interface PatientImages extends ImageSteps {
  mayContact(reference: string): boolean;
}

/** Gives images to admission reviews. A review waits only briefly, and the read goes on without it. */
export class ReviewImages {
  private readonly recentTags = new LRUCache<string, Promise<ResolvedImage>>({
    max: MOST_REMEMBERED,
    ttl: RECENT_TAG_MS,
  });
  private readonly failures = new LRUCache<string, Error>({ max: MOST_REMEMBERED, ttl: FAILED_READ_MS });
  private readonly finished = new LRUCache<string, true>({ max: MOST_REMEMBERED });
  private readonly reads = new Map<string, Promise<ImageContents>>();

  constructor(
    private readonly reader: ImageReader,
    private readonly events: ImageEvents,
  ) {}

  forReview({ deadline, decides, namesHosts }: ImageNeed): ImageSource {
    // The other half is for the objects that the image's contents make the rules ask for.
    const until = (performance.now() + deadline) / 2;
    return (question) => {
      const refusal = this.reader.refusalOf(question.reference);
      if (refusal) return question.isOptional || !namesHosts ? UNKNOWN_LOOKUP : { state: 'unknown', reason: refusal };
      let late = NO_ANSWER;
      const steps: ImageSteps = {
        resolve: (reference) => this.resolve(reference, decides),
        read: (resolved, architecture) => {
          late = STILL_READING;
          return this.read(resolved, architecture);
        },
      };
      return new Promise((resolve) => {
        const timer = setTimeout(() => resolve(late), Math.max(0, until - performance.now()));
        void lookUpImage(steps, question).then((lookup) => {
          clearTimeout(timer);
          resolve(lookup);
        });
      });
    };
  }

  /** For work with no deadline, which waits for its images. A tag that was resolved a moment ago will do. */
  get patiently(): PatientImages {
    return {
      mayContact: (reference) => !this.reader.refusalOf(reference),
      resolve: (reference) => this.resolve(reference, false),
      read: (resolved, architecture) => this.read(resolved, architecture),
    };
  }

  private resolve(reference: string, isFresh: boolean): Promise<ResolvedImage> {
    const recent = isFresh ? undefined : this.recentTags.get(reference);
    if (recent) return recent;
    const resolved = this.reader.resolve(reference);
    this.recentTags.set(reference, resolved);
    resolved.catch((error: Error) => this.events.failed(reference, error.message));
    return resolved;
  }

  private async read(resolved: ResolvedImage, architecture: string): Promise<ImageContents> {
    const key = `${resolved.reference} ${resolved.digest} ${architecture}`;
    const [failure, running] = [this.failures.get(key), this.reads.get(key)];
    if (failure) throw failure;
    if (running) return running;
    if (this.reads.size >= MOST_READS) throw new ImageReadError(`${MOST_READS} other images are being read`);
    const read = this.reader.read(resolved, architecture).finally(() => this.reads.delete(key));
    this.reads.set(key, read);
    read.then(
      () => {
        if (!this.finished.has(key)) this.events.read(resolved, architecture);
        this.finished.set(key, true);
      },
      (error: Error) => {
        this.failures.set(key, error);
        this.events.failed(resolved.reference, error.message);
      },
    );
    return read;
  }
}
