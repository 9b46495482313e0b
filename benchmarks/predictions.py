"""How often 90% prediction intervals hold new rows, and the house prices score.

HONESTFIT_TEST_DATA=FOLDER python benchmarks/predictions.py
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy_large import main_tables

import honestfit as hf

WILD = Path(os.environ["HONESTFIT_TEST_DATA"], "wild")


def covered(frame, y, new):
    model = hf.audit(frame[~new], y[~new], trees=False).model
    low, high = model.predict_interval(frame[new], 0.9).T
    return (low <= y[new]) & (y[new] <= high)


def main():
    rng = np.random.default_rng(0)
    for name, frame, y in main_tables():
        print(f"{name}: {covered(frame, y, rng.random(len(y)) < 0.3).mean():.1%}", flush=True)
    frame = pd.read_csv(WILD / "insurance.csv")
    y, fold = frame.pop("charges").to_numpy(), rng.permutation(len(frame)) % 4
    inside = np.empty(len(y))
    for each in range(4):
        inside[fold == each] = covered(frame, y, fold == each)
    for smoker, share in pd.Series(inside).groupby(frame["smoker"]).mean().items():
        print(f"insurance, smoker {smoker}: {share:.1%}")
    houses = hf.audit(WILD / "house_prices/train.csv", "SalePrice", transform="log", trees=False)
    print(f"house prices, RMSE of the log: {houses.candidate(houses.recommended.name).cv.rmse:.4f}")


if __name__ == "__main__":
    main()
