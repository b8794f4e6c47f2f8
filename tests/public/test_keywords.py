"""The types that describe keywords name exactly what the code accepts."""

import attrs

import nullspace


def test_setting_keywords_are_the_fields_of_settings():
    fields = attrs.fields_dict(nullspace.Settings)
    assert nullspace.SettingKeywords.__annotations__.keys() == fields.keys(), "list each setting in SettingKeywords"
