// Many short turns in changing order. The machine's speed drifts, and this way it drifts for all set-ups alike.
import { diceFor } from "../support/dice.js";
import { median } from "./figures.js";

/** Maps each set-up to what `measure` gave in each turn after the warm-up. */
export async function takeTurns(setups, { warmUp, turns }, measure) {
  const dice = diceFor("order of turns");
  const results = new Map(setups.map((setup) => [setup, []]));
  for (let turn = -warmUp; turn < turns; turn++) {
    for (const setup of dice.some(setups, setups.length, setups.length)) {
      const result = await measure(setup);
      if (turn >= 0) results.get(setup).push(result);
    }
  }
  return results;
}

/** Compares within each turn, and takes the median of the turns. */
export const ratioByTurn = (values, yardsticks) => median(values.map((value, turn) => value / yardsticks[turn]));
