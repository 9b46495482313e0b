"""How often 90% prediction intervals hold new rows, and the house prices score.

HONESTFIT_TEST_DATA=FOLDER python benchmarks/predictions.py
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd

import honestfit as hf

WILD = Path(os.environ["HONESTFIT_TEST_DATA"], "wild")


def split_off(frame, target):
    frame = frame.dropna(subset=[target]).drop_duplicates()
    text = [name for name in frame if not pd.api.types.is_numeric_dtype(frame[name])]
    frame = frame.astype(dict.fromkeys(text, "category"))
    y = frame.pop(target).to_numpy(float)
    frame.columns = frame.columns.astype(str)
    return frame, y


def main_tables():
    bike = pd.read_csv(WILD / "bike/hour.csv").drop(columns=["instant", "casual", "registered"])
    bike["dteday"] = (pd.to_datetime(bike["dteday"]) - pd.Timestamp("2011-01-01")).dt.days
    california = pd.read_csv(WILD / "california_housing.csv")
    yield "california", *split_off(california, "median_house_value")
    yield "kin8nm", *split_off(pd.DataFrame(np.loadtxt(WILD / "kin8nm.txt")), 8)
    yield "bike", *split_off(bike, "cnt")
    yield "abalone", *split_off(pd.read_csv(WILD / "abalone.data", header=None), 8)
    yield "wine", *split_off(pd.read_csv(WILD / "winequality-white.csv", sep=";"), "quality")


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
