"""Steps 4 and 5: Milne-Witten relatedness, and the joint choice by GCS."""
