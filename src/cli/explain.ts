import { CATALOG } from '../engine/catalog.ts';
import { explainRule, listRules } from '../report/rule-reference.ts';
import { paintFor } from '../report/style.ts';
import { renderYaml } from '../rules/examples/fixture.ts';
import { quote } from '../text/quote.ts';
import { didYouMean } from '../text/suggest.ts';

export function explain(id: string | undefined, example: 'failing' | 'passing' | undefined): void {
  const paint = paintFor(process.stdout, process.env);
  if (id === undefined && !example) return void process.stdout.write(listRules(paint));
  const rule = CATALOG.find((each) => each.id === id);
  // An id is one word.
  if (!rule && id !== undefined && /[\s:]/.test(id.trim()))
    throw new Error(`${quote(id)} is no rule id. For an error text, run "cmp-guard why --error TEXT".`);
  if (!rule) {
    const cause =
      id === undefined
        ? '--example needs a rule.'
        : `there is no rule ${quote(id)}.${didYouMean(
            id,
            CATALOG.map((each) => each.id),
          )}`;
    throw new Error(`${cause} "cmp-guard explain" lists them.`);
  }
  process.stdout.write(example ? renderYaml(rule.example[example]) : explainRule(rule, paint));
}
