"""The options of a categorical VPC."""

from pydantic import Field

from predcheck.checks.replicates.pipeline.options import BinnedOptions
from predcheck.data.replicates.records import DropoutColumn
from predcheck.options import Names, Numbers


class CategoricalOptions(BinnedOptions):
    categories: Names = Field((), description="All levels in order; text levels need it to be cumulative.")
    cumulative: bool = Field(False, description="Use the share at or below each level.")
    classes: Numbers = Field((), description="For counts, the least value of each class, such as 0,1,2,5.")
    dropout: DropoutColumn = None

    def refuse_unused(self) -> None:
        if self.classes:
            self.refuse_stated(["categories"], "beside classes")
