import { dig, type Fields, textOf } from '../../model/fields.ts';
import { type Kind, KINDS, type KubeObject, objectOf } from '../../model/object.ts';
import type { Search } from '../../model/source.ts';
import type { Api, ApiRequestOptions } from './api.ts';
import { type ApiResponse, objectIn, ResponseTooLarge } from './response.ts';

export interface ListLimits {
  objects: number;
  /** The total JSON size of the objects that are kept. */
  keptMib: number;
}

export interface Listing {
  kind: Kind;
  namespace: string;
  keeps: (object: KubeObject) => boolean;
  /** If set, only matching objects are kept, and listing stops when every search has enough matches. */
  searches: readonly Search[] | undefined;
  limits: ListLimits | undefined;
  /** The options for the request of each page. */
  request: ApiRequestOptions;
  /** Every page of a list has the same `resourceVersion`. */
  onPage: ((kind: Kind, count: number, resourceVersion: string) => void) | undefined;
}

export class ListTooLong extends Error {}

/** The server no longer has the snapshot that the earlier pages came from. */
class ListExpired extends Error {}

/** The default page size of client-go v0.36.3, tools/pager/pager.go. */
const PAGE_SIZE = 500;
const UNPAGED = 0;

/** The results of one page. They are used only once the whole page has arrived, so a page can be retried. */
class Page {
  readonly objects: KubeObject[] = [];
  /** The searches, each with the number of matches that it still needs. */
  readonly searches: Search[] | undefined;
  count = 0;
  keptBytes: number;

  constructor(
    private readonly listing: Listing,
    previous: Page | undefined,
  ) {
    this.searches = (previous ?? listing).searches?.map((search) => ({ ...search }));
    this.keptBytes = previous?.keptBytes ?? 0;
  }

  get endsSearches(): boolean {
    return this.searches?.every(({ enough }) => enough === 0) ?? false;
  }

  readonly take = (item: Fields, length: number): void => {
    const { kind, namespace, keeps, limits } = this.listing;
    this.count++;
    const object = objectOf(kind, item, namespace);
    const matched = this.searches?.filter(({ enough, matches }) => enough > 0 && matches(object));
    for (const search of matched ?? []) search.enough--;
    if (matched?.length === 0 || !keeps(object)) return;
    this.objects.push(object);
    this.keptBytes += length;
    if (limits && this.keptBytes > limits.keptMib * 2 ** 20)
      throw new ListTooLong(`more than ${limits.keptMib} MiB of them`);
  };
}

/** Lists all objects of a collection. Throws if it cannot read all of them. */
export async function readList(api: Api, path: string, listing: Listing): Promise<KubeObject[]> {
  try {
    return await readPages(api, path, listing, PAGE_SIZE);
  } catch (error) {
    if (!(error instanceof ListExpired)) throw error;
    // A list without paging cannot expire (client-go v0.36.3, tools/pager/pager.go).
    return readPages(api, path, listing, UNPAGED);
  }
}

async function readPages(api: Api, path: string, listing: Listing, firstLimit: number): Promise<KubeObject[]> {
  const { kind, limits, request } = listing;
  const pages: Page[] = [];
  let [limit, token, total] = [firstLimit, '', 0];

  for (;;) {
    const page = new Page(listing, pages.at(-1));
    const query = limit === UNPAGED ? '' : `?limit=${limit}${token && `&continue=${encodeURIComponent(token)}`}`;
    let reply: ApiResponse;
    try {
      const items = { take: page.take, withoutStatus: kind.startsWith('Application') };
      reply = await api.request('GET', path + query, { ...request, items });
    } catch (error) {
      if (!(error instanceof ResponseTooLarge) || limit === 1) throw error;
      // The page was too large. Ask for half as many objects as had arrived.
      limit = Math.max(1, Math.min(limit || Infinity, page.count) >> 1);
      continue;
    }
    // Argo CD's CRDs may not be installed. All the other kinds are built in.
    if (reply.status === 404 && !token && KINDS[kind] === 'argoproj.io') return [];
    if (reply.status === 410 && token) throw new ListExpired('the list expired before its last page (410)');
    const list = objectIn(reply);
    if (!Array.isArray(list.items) && list.items !== null) throw new Error("the API server's answer is not a list");

    pages.push(page);
    total += page.count;
    listing.onPage?.(kind, page.count, textOf(dig(list, 'metadata', 'resourceVersion')));
    const next = textOf(dig(list, 'metadata', 'continue'));
    if (!next || page.endsSearches) return pages.flatMap(({ objects }) => objects);
    if (next === token) throw new Error('the API server sent the same page twice');
    if (limits && total >= limits.objects) throw new ListTooLong(`more than ${limits.objects} of them`);
    if (page.searches?.every(({ deadline = Infinity }) => deadline <= performance.now()))
      throw new Error('no answer in time');
    token = next;
  }
}
