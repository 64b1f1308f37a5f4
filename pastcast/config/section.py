from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A table of the config file. An unknown key is an error."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )
