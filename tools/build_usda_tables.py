"""Cut USDA's tables down to the columns and household measures that nutrispec uses.

    python tools/build_usda_tables.py FOLDER

FOLDER holds usda_fndds_2023.csv, usda_fndds_2023_portions.csv and usda_sr28.csv, flat copies of FNDDS 2021-2023
and Standard Reference 28, both in the public domain.
"""

import argparse
from pathlib import Path

import pandas as pd

from nutrispec.food.usda import DATA, NUTRIENTS

# Aids for coding a survey's answers, and units that nobody says.
UNSPOKEN = r"Guideline amount|surface inch|cubic inch|linear inch|100 calorie|school|child/senior"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    survey = pd.read_csv(folder / "usda_fndds_2023.csv")
    portions = pd.read_csv(folder / "usda_fndds_2023_portions.csv")
    reference = pd.read_csv(folder / "usda_sr28.csv", dtype={"ndb_no": str})
    reference = reference.rename(columns={"food_group": "category", "sugar_g": "sugars_g"})
    used = portions["code"].isin(survey["code"]) & (portions["grams"] > 0)
    tables = {
        "usda_fndds.csv": survey[["code", "description", "category", *NUTRIENTS]],
        "usda_fndds_portions.csv": portions[used & ~portions["portion"].str.contains(UNSPOKEN)],
        "usda_sr28.csv": reference[["ndb_no", "description", "category", *NUTRIENTS, "water_g", "alcohol_g"]],
    }
    for name, table in tables.items():
        table.to_csv(DATA / name, index=False, float_format="%g", lineterminator="\n")


if __name__ == "__main__":
    main()
