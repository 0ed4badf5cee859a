// Made-up data from faker. It is loaded on first use, as it is large and few templates want it. Its generators draw on
// the render's own random numbers, pay for each draw, and see the tick's time, so they are bounded and repeatable.
// Its version is pinned exactly, because another one makes other values from the same numbers.

import { createRequire } from 'node:module';
import type { Faker, Randomizer } from '@faker-js/faker';
import { suggestion } from '../../formats/suggest.ts';
import { excerpt, TemplateFault } from '../core/errors.ts';
import type { Arguments } from './definition.ts';
import { fakerArgument } from './fake-options.ts';

const STEPS_PER_CALL = 300;
const STEPS_PER_DRAW = 30;

/** These need arguments that `fake` does not pass, or are deprecated and say so on the console. */
const LEFT_OUT = /^(?:fakerCore\.|helpers\.|date\.betweens$|string\.fromCharacters$|image\.urlLoremFlickr$)/;

type FakeGenerator = (options?: unknown) => unknown;

interface Loaded {
  readonly faker: Faker;
  readonly randomizer: Randomizer;
  readonly generators: ReadonlyMap<string, FakeGenerator>;
}

let loaded: Loaded | undefined;

export function fakeGeneratorNames(): string[] {
  return [...(loaded ??= load()).generators.keys()];
}

export function fake(args: Arguments): unknown {
  const name = args.text(0);
  const { faker, randomizer, generators } = (loaded ??= load());
  const generator = generators.get(name);
  if (!generator) {
    const hint = suggestion(name, fakeGeneratorNames()) || '; a name looks like "person.fullName"';
    throw new TemplateFault(`there is no generator ${excerpt(name)}${hint}`);
  }

  const { budget, random, context } = args.rendering;
  budget.spend(STEPS_PER_CALL);
  const argument = fakerArgument(name, args);
  randomizer.next = () => {
    budget.spend(STEPS_PER_DRAW);
    return random.fraction();
  };
  faker.setDefaultRefDate(context.timeMs);
  try {
    const value = generator(argument);
    return value instanceof Date ? value.toISOString() : value;
  } catch (error) {
    // Faker throws for options that contradict each other or are missing, such as a min above the max.
    throw error instanceof TemplateFault ? error : new TemplateFault(`${name}: ${(error as Error).message}`);
  }
}

function load(): Loaded {
  // The package's main entry would load every locale, so the class is reached through the English instance.
  const { faker: english } = createRequire(import.meta.url)('@faker-js/faker/locale/en') as { faker: Faker };
  const randomizer: Randomizer = { next: () => 0, seed: () => undefined };
  const faker = new (english.constructor as typeof Faker)({ locale: english.rawDefinitions, randomizer });

  const generators = new Map<string, FakeGenerator>();
  for (const [moduleName, module] of Object.entries(faker) as [string, object][]) {
    for (const [methodName, method] of Object.entries(module)) {
      const name = `${moduleName}.${methodName}`;
      if (typeof method === 'function' && !LEFT_OUT.test(name)) generators.set(name, method as FakeGenerator);
    }
  }
  return { faker, randomizer, generators };
}
