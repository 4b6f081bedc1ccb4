from typing import Any, NoReturn, TypeVar

from django.db import models

Row = TypeVar("Row", bound=models.Model)


class ChangeRefused(Exception):
    """Something tried to change a row that is written once."""


class WriteOnceQuerySet(models.QuerySet[Row]):
    def update(self, **changes: Any) -> NoReturn:
        raise ChangeRefused(f"{self.model.__name__} rows never change.")


class WriteOnce(models.Model):
    objects = WriteOnceQuerySet.as_manager()

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise ChangeRefused(f"{type(self).__name__} rows never change.")
        super().save(*args, **{**kwargs, "force_insert": True})
